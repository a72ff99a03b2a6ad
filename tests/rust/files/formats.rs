//! Good files of every variant.

use std::ops::ControlFlow;

use tenrec::io::{self, Load, Source, Tensors};
use tenrec::{DType, Device, Result, Tensor};

use super::{bytes, fixture};
use crate::support::{assert_exact, assert_fails, on_every_device, own_gpus, values};

/// Each tensor is 0 to 5 in the shape [2, 3], and is named after its dtype.
fn check_counting(tensors: &Tensors, count: usize, device: &Device) -> Result<()> {
    assert_eq!(tensors.len(), count);
    for (name, tensor) in tensors {
        assert_eq!((tensor.dtype().name(), tensor.shape(), tensor.device()), (&**name, &[2, 3][..], device));
        assert_eq!(
            tensor.to_bytes()?,
            Tensor::arange(0, 6, 1, ())?.to(tensor.dtype())?.to_bytes()?,
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn what_python_wrote_loads_exactly() -> Result<()> {
    on_every_device(|device| {
        check_counting(&io::load_safetensors(fixture("dtypes.safetensors"), device)?, 14, device)?;
        check_counting(&io::load_safetensors(fixture("model.safetensors.index.json"), device)?, 3, device)?;
        for name in ["dtypes.npz", "big-endian.npz", "fortran.npz"] {
            check_counting(&io::load_npz(fixture(name), device)?, 14, device)?;
        }
        let versions = io::load_npz(Source::reader(&bytes("versions.npz")[..]), device)?;
        ["1", "2", "3"].iter().for_each(|version| assert_exact(&versions[*version], &[0, 1, 2, 3, 4, 5]));
        for odd in [
            io::load_npz(fixture("odd.npz"), device)?,
            io::load_safetensors(fixture("odd.safetensors"), device)?,
        ] {
            assert_eq!((odd["scalar"].shape(), odd["empty"].shape()), (&[][..], &[0, 3][..]));
            assert_exact(&odd["é/\""], &[2]);
        }
        let long = &io::load_npz(fixture("long.npz"), (DType::Float16, device))?["long"];
        assert!(values(long)?.into_iter().eq((0..1_200_000).map(|index| f64::from(index % 4))));
        Ok(())
    })
}

#[test]
fn every_8_bit_float_converts() -> Result<()> {
    let tensors = io::load_safetensors(fixture("float8.safetensors"), DType::Float32)?;
    for name in ["e4m3", "e5m2"] {
        assert_exact(&tensors[name], &values(&tensors[&format!("{name}.value")])?);
    }
    assert_fails(
        io::load_safetensors(fixture("float8.safetensors"), ()),
        "dtype",
        "load_safetensors",
        "give a dtype",
    );
    Ok(())
}

#[test]
fn an_npy_file_is_written_as_numpy_writes_it_and_the_rest_come_back() -> Result<()> {
    on_every_device(|device| {
        let (mut npy, mut npz, mut safetensors) = (Vec::new(), Vec::new(), Vec::new());
        io::save_npy(&io::load_npy(fixture("plain.npy"), device)?, &mut npy)?;
        assert_eq!(npy, bytes("plain.npy"));
        io::save_npz(&io::load_npz(fixture("fortran.npz"), device)?, &mut npz)?;
        check_counting(&io::load_npz(&npz, device)?, 14, device)?;
        let metadata = io::load_metadata(fixture("dtypes.safetensors"))?;
        let tensors = io::load_safetensors(fixture("dtypes.safetensors"), device)?;
        io::save_safetensors(&tensors, &mut safetensors, Some(&metadata))?;
        assert_eq!(io::load_metadata(&safetensors)?["note"], "naïve");
        check_counting(&io::load_safetensors(&safetensors, device)?, 14, device)
    })
}

#[test]
fn a_large_tensor_keeps_every_bit_and_is_uploaded_in_pieces() -> Result<()> {
    let mut data = vec![0; 40 << 20];
    fastrand::Rng::with_seed(1).fill(&mut data);
    for (gpu, dtype) in own_gpus().iter().zip([DType::Float32, DType::Float16]) {
        let mut file = Vec::new();
        io::save_npy(
            &Tensor::from_bytes(&data, [data.len() / dtype.size()], dtype, &Device::cpu())?,
            &mut file,
        )?;
        let tensor = io::load_npy(&file, gpu)?;
        let stats = gpu.stats();
        assert!(stats.submits >= 5 && stats.peak_bytes <= 50 << 20, "{stats:?}");
        assert!(tensor.to_bytes()? == data, "{dtype}");
    }
    Ok(())
}

#[test]
fn progress_reaches_the_whole_and_can_abort() -> Result<()> {
    let (index, mut reports) = (fixture("model.safetensors.index.json"), Vec::new());
    let note = |progress: io::Progress| {
        reports.push((progress.loaded, progress.total));
        ControlFlow::Continue(())
    };
    io::load_safetensors(&index, Load { on_progress: Some(Box::new(note)), ..Load::default() })?;
    let whole =
        ["model.safetensors.index.json", "model-1.safetensors", "model-2.safetensors"].map(bytes).concat();
    assert!(reports.is_sorted_by_key(|report| report.0));
    assert_eq!(reports.last(), Some(&(whole.len() as u64, Some(whole.len() as u64))));
    let stop = Load { on_progress: Some(Box::new(|_| ControlFlow::Break(()))), ..Load::default() };
    assert_fails(io::load_safetensors(&index, stop), "aborted", "load_safetensors", "aborted");
    Ok(())
}

#[test]
fn a_save_that_fails_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let folder = std::env::temp_dir().join(format!("tenrec-save-{}", std::process::id()));
    std::fs::create_dir_all(&folder).expect("the folder can be made");
    let (path, mut tensors) = (folder.join("a.npz"), Tensors::from([("a".into(), Tensor::ones([1], ())?)]));
    io::save_npz(&tensors, &path)?;
    tensors["a"].zero_()?;
    tensors.insert("b".into(), Tensor::ones([1], DType::BFloat16)?);
    assert_fails(io::save_npz(&tensors, &path), "dtype", "save_npz", "tensor \"b\": NumPy has no bfloat16");
    assert_exact(&io::load_npz(&path, ())?["a"], &[1]);
    assert_eq!(folder.read_dir().expect("it is there").count(), 1);
    assert_fails(io::save_npy(&tensors["a"], folder.join("no/b.npy")), "file", "save_npy", "b.npy");
    assert_fails(io::load_npy(folder.join("c.npy"), ()), "file", "load_npy", "c.npy");
    std::fs::remove_dir_all(folder).expect("it can be removed");
    Ok(())
}
