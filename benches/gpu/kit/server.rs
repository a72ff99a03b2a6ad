//! tenrec's side of `compare.py`. It names its adapter, and then answers each line of JSON with another.

use std::error::Error;
use std::time::Instant;
use std::{fs, io};

use serde_json::{Value, from_value, json};
use tenrec::nn::functional as F;
use tenrec::optim::{Adam, AdamOptions, Optimizer};
use tenrec::{DType, Device, DeviceInfo, GpuOptions, Tensor, fft};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Call = Box<dyn FnMut() -> tenrec::Result<Tensor>>;

fn load(input: &Value, gpu: &Device) -> Result<Tensor> {
    let (path, shape): (String, Vec<usize>) = from_value(input.clone())?;
    Ok(Tensor::from_bytes(&fs::read(path)?, shape, DType::Float32, gpu)?)
}

fn stored(x: &Tensor, dtype: DType) -> tenrec::Result<Tensor> {
    x.to(dtype).and_then(|x| x.ready().map(|()| x))
}

fn gelu(x: &Tensor) -> tenrec::Result<Tensor> {
    let inner = x.mul(x)?.mul(x)?.mul(0.044715)?.add(x)?.mul(0.79788456)?;
    inner.tanh()?.add(1.0)?.mul(x)?.mul(0.5)
}

fn adam(inputs: &[Tensor]) -> Result<Call> {
    // From the host, as labels usually are, so that their range is known.
    let classes: Vec<i64> = inputs[1].to(DType::Int64)?.to_vec()?;
    let (x, labels) = (inputs[0].clone(), Tensor::from_slice(&classes, [classes.len()], inputs[0].device())?);
    let p = inputs[2..].iter().map(|x| x.requires_grad_(true)).collect::<tenrec::Result<Vec<_>>>()?;
    let mut optimizer = Adam::new(p.clone(), AdamOptions::default())?;
    Ok(Box::new(move || {
        optimizer.zero_grad();
        let hidden = F::linear(&x, &p[0], Some(&p[1]))?.relu()?;
        let loss = F::cross_entropy(&F::linear(&hidden, &p[2], Some(&p[3]))?, &labels, Default::default())?;
        loss.backward()?;
        optimizer.step()?;
        Ok(loss)
    }))
}

fn prepare(operation: &str, inputs: &[Tensor]) -> Result<Call> {
    let [a, middle, b] = [0, inputs.len() / 2, inputs.len() - 1].map(|index| inputs[index].clone());
    Ok(match operation {
        "add" => Box::new(move || a.add(&b)),
        "relu" => Box::new(move || a.relu()),
        "sum" => Box::new(move || a.sum(..)),
        "sum_rows" => Box::new(move || a.sum(1)),
        "sum_columns" => Box::new(move || a.sum(0)),
        "gelu" => Box::new(move || gelu(&a)),
        "adam" => adam(inputs)?,
        "matmul" => Box::new(move || a.matmul(&b)),
        "matmul_half" => {
            let (a, b) = (stored(&a, DType::Float16)?, stored(&b, DType::Float16)?);
            Box::new(move || a.matmul(&b))
        }
        "linear" => Box::new(move || F::linear(&a, &b, None)),
        "conv2d" => {
            Box::new(move || F::conv2d(&a, &b, None, F::Conv { padding: 1.into(), ..Default::default() }))
        }
        "attention" => Box::new(move || F::scaled_dot_product_attention(&a, &middle, &b, Default::default())),
        "softmax" => Box::new(move || a.softmax(-1)),
        "layer_norm" => Box::new(move || F::layer_norm(&a, b.shape(), Some(&middle), Some(&b), 1e-5)),
        "transpose" => Box::new(move || a.t()?.contiguous()),
        "half" => Box::new(move || a.to(DType::Float16)),
        "argmax" => Box::new(move || a.argmax(1)),
        "cumsum" => Box::new(move || a.cumsum(1, None)),
        "sort" => Box::new(move || Ok(a.sort(-1)?.0)),
        "fft" => Box::new(move || fft::fft(&a.view_as_complex()?, ())?.view_as_real()),
        _ => return Err(format!("there is no operation {operation}").into()),
    })
}

/// The seconds that `calls` calls take. As with CUDA, each is started at once, and only the last is waited for.
fn time(call: &mut Call, calls: usize) -> Result<f64> {
    let start = Instant::now();
    for _ in 1..calls {
        drop(call()?.ready_async());
    }
    call()?.ready()?;
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let gpu = Device::open_gpu(GpuOptions { cooperative_matrices: true, ..GpuOptions::default() })?;
    let DeviceInfo::Gpu(info) = gpu.info() else { unreachable!("it is a GPU") };
    let optimised = !cfg!(debug_assertions);
    println!(
        "{}",
        json!({"name": info.name, "software": info.software, "features": info.features, "optimised": optimised})
    );
    let mut calls: Vec<Call> = Vec::new();
    for line in io::stdin().lines() {
        let (method, index, argument): (String, usize, Value) = serde_json::from_str(&line?)?;
        let reply = match method.as_str() {
            "prepare" => {
                let (operation, inputs): (String, Vec<Value>) = from_value(argument)?;
                calls.truncate(index);
                let inputs = inputs.iter().map(|input| load(input, &gpu)).collect::<Result<Vec<_>>>()?;
                calls.push(prepare(&operation, &inputs)?);
                json!(null)
            }
            "time" => json!(time(&mut calls[index], from_value(argument)?)?),
            "kernels" => {
                gpu.start_profile();
                calls[index]()?.ready()?;
                let kernels = gpu.stop_profile()?.into_iter();
                kernels
                    .map(|kernel| json!([kernel.name, kernel.time.map(|time| time.as_secs_f64())]))
                    .collect()
            }
            "read" => {
                let result = calls[index]()?.to(DType::Float32)?;
                fs::write(from_value::<String>(argument)?, result.to_bytes()?)?;
                json!(result.shape())
            }
            _ => return Err(format!("there is no method {method}").into()),
        };
        println!("{reply}");
    }
    Ok(())
}
