fn to_complex(bits: vec4u) -> Complex {
    return Complex(bits.xy, bits.zw);
}
