fn to_complex(bits: vec2u) -> Complex {
    return Complex(bitcast<f32>(bits.x), bitcast<f32>(bits.y));
}
