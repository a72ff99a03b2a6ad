//! Copies between layouts, for every size of element.

use fastrand::Rng;
use tenrec::{DType, Device, MemoryOrder, Result, Tensor};

use crate::support::{Sample, assert_exact, lanes, on_every_device};

#[test]
fn transposed_and_strided() -> Result<()> {
    let (mut rng, byte) = (Rng::with_seed(6), |rng: &mut Rng| rng.u8(..).into());
    for (turn, dtype) in [DType::UInt8, DType::Float16, DType::Float32, DType::Int64].into_iter().enumerate()
    {
        for x in [
            Sample::laid_out(&mut rng, &[517, 611], dtype, vec![(0, 1), (1, 1)], 0, byte),
            Sample::laid_out(&mut rng, &[3001, 3], dtype, vec![(0, 1), (1, 1)], 1, byte),
            Sample::laid_out(&mut rng, &[7, 19], dtype, vec![(0, 1), (1, 1)], 2, byte),
            Sample::laid_out(&mut rng, &[17, 70], dtype, vec![(0, 1), (1, 1)], 1, byte),
            Sample::strided(&mut rng, &[5, 33, 131], dtype, byte),
            Sample::strided(&mut rng, &[3, 211, 3, 2], dtype, byte),
            Sample::strided(&mut rng, &[2, 3, 2, 3, 2, 3, 2, 3], dtype, byte),
        ] {
            for device in lanes(turn) {
                let source = x.on(&device);
                assert_exact(&source.copy_in(MemoryOrder::C)?, &x.values());
                assert_exact(&source.zeros_like(())?.get("::-1")?.copy_(&source)?, &x.values());
            }
        }
    }
    Ok(())
}

/// Large enough for threads, whose parts then end within rows.
#[test]
fn joining_long_rows() -> Result<()> {
    on_every_device(|device| {
        let whole = Tensor::arange(0, 1001 * 903, 1, (DType::Int32, device))?.view([1001, 903])?;
        let parts = [whole.get((.., ..517))?.contiguous()?, (whole.get((.., 517..))? + 0)?];
        assert!(Tensor::cat(&parts, 1)?.eq(&whole)?.all(..)?.item::<bool>()?);
        let upside_down = whole.zeros_like(())?;
        upside_down.get(("::-1", ..517))?.copy_(&parts[0])?;
        assert!(upside_down.flip([0])?.get((.., ..517))?.eq(&parts[0])?.all(..)?.item::<bool>()?);
        Ok(())
    })
}

#[test]
fn joining_stored_pieces_of_any_width() -> Result<()> {
    let mut rng = Rng::with_seed(8);
    for (turn, rows) in [1, 1, 2, 7, 33, 33, 301, 901].into_iter().enumerate() {
        let dtype = [DType::Int32, DType::Int64, DType::Complex128][turn % 3];
        let widths: Vec<usize> = (0..rng.usize(1..6)).map(|_| rng.usize(..4) * rng.usize(1..300)).collect();
        let widths = [&widths[..], &[if rows == 1 { 300_001 } else { 77 }]].concat();
        let total: usize = widths.iter().sum();
        let whole = Tensor::arange(0, (rows * total) as i64, 1, &Device::cpu())?;
        let (whole, mut left) = (whole.to(dtype)?.view([rows, total])?, 0);
        let mut pieces = Vec::new();
        for width in widths {
            // Each starts a row into a storage of its own.
            let piece = Tensor::zeros([rows + 1, width], (dtype, &Device::cpu()))?.get(1..)?;
            piece.copy_(whole.narrow(1, left as isize, width)?)?.ready()?;
            pieces.push(piece);
            left += width;
        }
        assert!(Tensor::cat(&pieces, 1)?.to_bytes()? == whole.to_bytes()?, "{rows} rows of {total}");
    }
    Ok(())
}

#[test]
fn a_write_may_overlap_its_source() -> Result<()> {
    on_every_device(|device| {
        let x = Tensor::arange(0, 10_000, 1, (DType::Int16, device))?;
        x.ready()?;
        x.set(1.., x.get(..-1))?;
        assert_exact(&x, &(0..10_000).map(|n| (n - 1).max(0)).collect::<Vec<_>>());
        let square = x.view([100, 100])?;
        square.copy_(square.t())?;
        assert_exact(&x, &(0..10_000).map(|n| (n % 100 * 100 + n / 100 - 1).max(0)).collect::<Vec<_>>());
        Ok(())
    })
}

/// One dimension of a dispatch holds 65,535 workgroups.
#[test]
fn more_elements_than_one_row_of_workgroups() -> Result<()> {
    on_every_device(|device| {
        let x = Tensor::zeros([17_000_001], (DType::UInt8, device))?;
        x.get(1..)?.fill_(1)?;
        assert_eq!(x.to_bytes()?.iter().rposition(|&byte| byte != 1), Some(0));
        Ok(())
    })
}
