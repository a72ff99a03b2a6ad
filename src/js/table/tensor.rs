//! Describing, reading, converting and writing a tensor, and the devices.

use crate::js::args::DeviceName;
use crate::js::declare::entries;
use crate::js::output::{later, this};
use crate::js::{host, runtime};
use crate::{DType, Device, Index, MemoryOrder, Operand, Tensor, Tolerance};

entries! {
    #[section = "Describe"]
    #[getter] shape(input: &Tensor) => Ok(input.shape().to_vec());
    #[getter] dtype(input: &Tensor) => Ok(input.dtype());
    #[getter] device(input: &Tensor) => Ok(input.device().clone());
    #[getter] ndim(input: &Tensor) => Ok(input.ndim());
    /// The size of the first dimension.
    #[getter] length(input: &Tensor) => input.size(0);
    numel(input: &Tensor) => Ok(input.numel());
    #[method] size(input: &Tensor, dim: isize) => input.size(dim);
    #[method] size(input: &Tensor) => Ok(input.shape().to_vec());
    /// The step in its storage, in elements, along one dimension.
    #[method] stride(input: &Tensor, dim: isize) => Ok(input.stride()[input.real_dim("stride", dim)?]);
    #[method] stride(input: &Tensor) => Ok(input.stride().to_vec());
    #[method] storage_offset(input: &Tensor) => Ok(input.storage_offset());
    #[method] is_contiguous(input: &Tensor) => Ok(input.is_contiguous());
    /// Prints it as NumPy would. A tensor on the GPU is described without its elements, which `print` shows.
    #[method] to_string(input: &Tensor) => Ok(input.to_string());

    #[section = "Read"]
    /// Its only element. An integer is a number if it fits one exactly, and otherwise a bigint. A complex number is `{ re, im }`.
    #[method] #[returns = "Promise<number>"] item(input: &Tensor) => later(input.to_scalar_async());
    /// A copy of its elements as row-major, little-endian bytes.
    #[method] bytes(input: &Tensor) => host::bytes(input);
    /// Computes it and waits for that, without copying it.
    #[method] #[returns = "Promise<void>"] ready(input: &Tensor) => host::ready(input);
    #[internal] text(input: &Tensor) => later(input.to_string_async());
    equal(input: &Tensor, other: &Tensor) => later(input.equal_async(other));
    allclose(input: &Tensor, other: &Tensor, rtol: f64 [Tolerance], atol: f64 [Tolerance], equal_nan: bool [Tolerance]) => later(input.allclose_async(other, Tolerance { rtol, atol, equal_nan }));

    #[section = "Convert and copy"]
    #[method] to(input: &Tensor, dtype: DType) => input.to(dtype);
    #[method] type_as(input: &Tensor, other: &Tensor) => input.type_as(other);
    /// The elements as bool.
    #[method] bool(input: &Tensor) => input.to(DType::Bool);
    /// The elements as uint8.
    #[method] byte(input: &Tensor) => input.to(DType::UInt8);
    /// The elements as int8.
    #[method] char(input: &Tensor) => input.to(DType::Int8);
    /// The elements as int16.
    #[method] short(input: &Tensor) => input.to(DType::Int16);
    /// The elements as int32.
    #[method] int(input: &Tensor) => input.to(DType::Int32);
    /// The elements as int64.
    #[method] long(input: &Tensor) => input.to(DType::Int64);
    /// The elements as float16.
    #[method] half(input: &Tensor) => input.to(DType::Float16);
    /// The elements as bfloat16.
    #[method] bfloat16(input: &Tensor) => input.to(DType::BFloat16);
    /// The elements as float32.
    #[method] float(input: &Tensor) => input.to(DType::Float32);
    /// The elements as float64.
    #[method] double(input: &Tensor) => input.to(DType::Float64);
    clone(input: &Tensor; order: MemoryOrder = MemoryOrder::default()) => input.copy_in(order);
    #[method] contiguous(input: &Tensor) => input.contiguous();
    #[method] to_device(input: &Tensor, device: DeviceName) => host::to_device(input, device.0);
    #[method] #[returns = "Promise<this>"] copy_from(input: &Tensor, source: &Tensor) => { let copied = input.copy_from_async(source); later(async { this(copied.await) }) };

    #[section = "Index and write"]
    /// Reads with a subscript: `x.get(0, '1:-1', '::-1', null, '...', index)` is Python's
    /// `x[0, 1:-1, ::-1, None, ..., index]`. Integers and slices give a view. With a mask, it gives a promise.
    #[method] #[variadic] #[returns = "Subscripted<I>"] get(input: &Tensor, indices: Vec<Index>) => host::get(input, indices);
    #[method] set(input: &Tensor, indices: Vec<Index>, value: Operand) => this(input.set(indices, value));
    #[method] copy_(input: &Tensor, source: Operand) => this(input.copy_(source));
    #[method] fill_(input: &Tensor, value: Operand) => this(input.fill_(value));
    #[method] zero_(input: &Tensor) => this(input.zero_());

    #[section = "Devices"]
    #[internal] init(device: &str, default_limits: bool) => { let opened = runtime::open(device.into(), default_limits); later(async { runtime::probe_gpu().await; opened.await.map(|(device, reason)| runtime::set_default_device(device, reason)) }) };
    /// Chooses where new tensors go. A GPU must have been opened by `init` or `toDevice`.
    set_default_device(device: Device) => { runtime::set_default_device(device, "it was asked for".into()); Ok(()) };
    /// What a device, by default the default one, is made of, and why it was chosen.
    #[returns = "DeviceInfo"] device_info(device: Device [?]) => Ok(runtime::device_info(&device.unwrap_or_else(runtime::default_device)));
    /// What a device, by default the default one, has done so far, and the memory that it holds.
    stats(device: Device [?]) => Ok(device.unwrap_or_else(runtime::default_device).stats());
    /// Holds the open GPU's tensors and cache to so many bytes, or with none given to what the device has. An operation that
    /// would pass the limit throws at once.
    set_memory_limit(bytes: u64 [?]) => runtime::device("gpu")?.set_memory_limit(bytes);
    /// Frees the buffers that the devices keep for reuse.
    empty_cache() => { ["cpu", "gpu"].into_iter().flat_map(runtime::device).for_each(|device| device.empty_cache()); Ok(()) };
    /// Starts recording each kernel that runs on the default device.
    #[namespace = "profiler"] start() => { runtime::default_device().start_profile(); Ok(()) };
    /// Stops recording, and gives the kernels that ran. Work that is still pending is not among them.
    #[namespace = "profiler"] stop() => later(runtime::stop_profile());
}
