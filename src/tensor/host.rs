//! Data to and from the host.

use ndarray::{ArrayBase, ArrayD, Data, Dimension};

use super::Tensor;
use crate::cpu::ensure_room;
use crate::engine::View;
use crate::error::{Result, ensure};
use crate::layout::check_shape;
use crate::{DType, Device, Element, Scalar};

/// Declares the blocking twins of async methods. A browser cannot block, so they are native only.
macro_rules! blocking {
    ($($(#[$doc:meta])* $name:ident $(<$generic:ident>)? = $async:ident($($param:ident: $type:ty),*) -> $output:ty;)*) => {$(
        $(#[$doc])*
        #[cfg(not(target_family = "wasm"))]
        pub fn $name $(<$generic: Element>)? (&self $(, $param: $type)*) -> Result<$output> {
            pollster::block_on(self.$async($($param),*))
        }
    )*};
}

pub(crate) use blocking;

impl Tensor {
    /// A tensor from host data, which `fill` writes as row-major bytes.
    pub(crate) fn from_host(
        op: &'static str,
        shape: &[usize],
        dtype: DType,
        device: &Device,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        device.check_room(op, check_shape(op, shape)?, dtype)?;
        View::from_host(device, dtype, shape, fill).map(Self::new).map_err(|error| error.during(op))
    }

    /// Refuses `len` bytes unless they are exactly a tensor of `shape`.
    pub(crate) fn check_bytes(op: &'static str, len: usize, shape: &[usize], dtype: DType) -> Result<()> {
        let (needed, given) = (check_shape(op, shape)?, len as f64 / dtype.size() as f64);
        ensure!(
            given == needed as f64,
            Shape,
            op,
            "shape {shape:?} needs {needed} {dtype} elements, but there are {given}"
        );
        Ok(())
    }

    /// A tensor with a copy of row-major, little-endian `bytes`.
    pub fn from_bytes(
        bytes: &[u8],
        shape: impl AsRef<[usize]>,
        dtype: DType,
        device: &Device,
    ) -> Result<Self> {
        Self::check_bytes("from_bytes", bytes.len(), shape.as_ref(), dtype)?;
        Self::from_host("from_bytes", shape.as_ref(), dtype, device, |target| {
            target.copy_from_slice(bytes);
            Ok(())
        })
    }

    /// A tensor with a copy of row-major `data`.
    pub fn from_slice<T: Element>(data: &[T], shape: impl AsRef<[usize]>, device: &Device) -> Result<Self> {
        Self::from_bytes(bytemuck::cast_slice(data), shape, T::DTYPE, device)
            .map_err(|error| error.during("from_slice"))
    }

    /// A tensor with a copy of an array of any layout.
    pub fn from_ndarray<T: Element>(
        array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
        device: &Device,
    ) -> Result<Self> {
        Self::from_host("from_ndarray", array.shape(), T::DTYPE, device, |target| {
            match array.as_slice() {
                Some(data) => target.copy_from_slice(bytemuck::cast_slice(data)),
                None => {
                    let slots = target.chunks_exact_mut(size_of::<T>());
                    slots
                        .zip(array)
                        .for_each(|(slot, element)| slot.copy_from_slice(bytemuck::bytes_of(element)));
                }
            }
            Ok(())
        })
    }

    /// Reads the elements as they are at this call, if `allowed`, and hands them to `convert`.
    pub(crate) fn read<T, F: FnOnce(&[u8]) -> Result<T>>(
        &self,
        allowed: Result<()>,
        convert: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let bytes = allowed.map(|()| self.snapshot().read());
        async move { convert(&bytes?.await?) }
    }

    /// Its elements as row-major, little-endian bytes.
    pub fn to_bytes_async(&self) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        self.read(Ok(()), |bytes| elements("to_bytes", bytes))
    }

    /// Its elements in row-major order. `T` must be its dtype.
    pub fn to_vec_async<T: Element>(&self) -> impl Future<Output = Result<Vec<T>>> + use<T> {
        self.read(self.check_element::<T>("to_vec"), |bytes| elements("to_vec", bytes))
    }

    /// Its elements as an array. `T` must be its dtype.
    pub fn to_ndarray_async<T: Element>(&self) -> impl Future<Output = Result<ArrayD<T>>> + use<T> {
        let shape = self.shape().to_vec();
        self.read(self.check_element::<T>("to_ndarray"), |bytes| {
            Ok(ArrayD::from_shape_vec(shape, elements("to_ndarray", bytes)?)
                .expect("the bytes fill the shape"))
        })
    }

    /// Its only element. `T` must be its dtype.
    pub fn item_async<T: Element>(&self) -> impl Future<Output = Result<T>> + use<T> {
        let allowed = self.check_single().and_then(|()| self.check_element::<T>("item"));
        self.read(allowed, |bytes| Ok(bytemuck::checked::pod_read_unaligned(bytes)))
    }

    /// Its only element, whatever its dtype.
    pub fn to_scalar_async(&self) -> impl Future<Output = Result<Scalar>> + use<> {
        let dtype = self.dtype();
        self.read(self.check_single(), move |bytes| Ok(Scalar::from_bytes(bytes, dtype)))
    }

    /// Computes it and waits for that, without copying it.
    pub fn ready_async(&self) -> impl Future<Output = Result<()>> + use<> {
        self.snapshot().wait()
    }

    blocking! {
        /// Its elements as row-major, little-endian bytes.
        to_bytes = to_bytes_async() -> Vec<u8>;
        /// Its elements in row-major order. `T` must be its dtype.
        to_vec<T> = to_vec_async() -> Vec<T>;
        /// Its elements as an array. `T` must be its dtype.
        to_ndarray<T> = to_ndarray_async() -> ArrayD<T>;
        /// Its only element. `T` must be its dtype.
        item<T> = item_async() -> T;
        /// Its only element, whatever its dtype.
        to_scalar = to_scalar_async() -> Scalar;
    }

    /// Computes it and waits for that, without copying it.
    #[cfg(not(target_family = "wasm"))]
    pub fn ready(&self) -> Result<()> {
        if self.device().is_gpu() { pollster::block_on(self.ready_async()) } else { self.compute() }
    }

    /// Runs the work that is pending for it, without waiting for a GPU.
    pub(crate) fn compute(&self) -> Result<()> {
        self.peek().compute()
    }

    pub(crate) fn check_single(&self) -> Result<()> {
        ensure!(
            self.numel() == 1,
            Shape,
            "item",
            "a tensor of shape {:?} is not a single element",
            self.shape()
        );
        Ok(())
    }

    fn check_element<T: Element>(&self, op: &'static str) -> Result<()> {
        ensure!(
            T::DTYPE == self.dtype(),
            DType,
            op,
            "the tensor is {}, not {}; convert it with to()",
            self.dtype(),
            T::DTYPE
        );
        Ok(())
    }
}

fn elements<T: Element>(op: &'static str, bytes: &[u8]) -> Result<Vec<T>> {
    ensure_room(bytes.len(), 1).map_err(|error| error.during(op))?;
    let mut elements = Vec::with_capacity(bytes.len() / size_of::<T>());
    elements.extend(bytes.chunks_exact(size_of::<T>()).map(bytemuck::checked::pod_read_unaligned::<T>));
    Ok(elements)
}
