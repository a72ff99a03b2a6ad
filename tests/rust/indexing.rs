//! The kinds of indexing that PyTorch lacks, and writes under masks.

use tenrec::{DType, Device, MemoryOrder, Result, Tensor};

use crate::support::{assert_exact, assert_fails, floats, integers, mask, on_every_device, values};

/// 0 to 11, in three rows.
fn grid(device: &Device) -> Result<Tensor> {
    Tensor::arange(0, 12, 1, (DType::Float32, device))?.reshape([3, 4])
}

#[test]
fn find_gives_the_first_match_or_minus_one() -> Result<()> {
    on_every_device(|device| {
        let x = integers(&[5, 7, 7, 1, 2, 3, 7, 5, 7], device).reshape([3, 3])?;
        assert_exact(&x.find(7, 1)?, &[1, -1, 0]);
        assert_exact(&x.find(5, 0)?, &[0, 2, -1]);
        assert_exact(&x.get((.., ..0))?.find(7, -1)?, &[-1, -1, -1]);
        assert_exact(&floats(&[f64::NAN], device).find(f64::NAN, 0)?, &[-1]);
        Ok(())
    })
}

#[test]
fn gather_nd_broadcasts_and_follows_its_own_position() -> Result<()> {
    on_every_device(|device| {
        let (rows, columns) = (integers(&[2, 0], device).unsqueeze(1)?, integers(&[3, -3, 0], device));
        let picked = grid(device)?.gather_nd(&[Some(rows), Some(columns.clone())])?;
        assert_eq!(picked.shape(), [2, 3]);
        assert_exact(&picked, &[11, 9, 8, 3, 1, 0]);
        assert_exact(&grid(device)?.gather_nd(&[None, Some(columns)])?, &[3, 5, 8]);
        assert_fails(grid(device)?.gather_nd(&[None]), "argument", "gather_nd", "1 indices");
        Ok(())
    })
}

#[test]
fn scatter_nd_sums_collisions() -> Result<()> {
    on_every_device(|device| {
        let (x, rows, columns) =
            (floats(&[1.0, 2.0, 4.0], device), integers(&[1, 0, 1], device), integers(&[1, 0, -1], device));
        assert_exact(&x.scatter_nd(&[Some(rows), Some(columns.clone())], [2, 2])?, &[2, 0, 0, 5]);
        assert_exact(&x.scatter_nd(&[None, Some(columns)], [3, 2])?, &[0, 1, 2, 0, 0, 4]);
        Ok(())
    })
}

#[test]
fn masked_get_and_masked_set_select_each_dimension_alone() -> Result<()> {
    on_every_device(|device| {
        let (x, masks) = (grid(device)?, [Some(mask("101", device)), Some(mask("0111", device))]);
        assert_eq!(x.masked_get(&masks)?.shape(), [2, 3]);
        assert_exact(&x.masked_get(&masks)?, &[1, 2, 3, 9, 10, 11]);
        assert_eq!(x.masked_get(&[Some(mask("000", device)), None])?.shape(), [0, 4]);

        x.masked_set(&masks, -x.masked_get(&masks)?)?;
        assert_exact(&x, &[0, -1, -2, -3, 4, 5, 6, 7, 8, -9, -10, -11]);
        x.masked_set(&masks, floats(&[20.0, 30.0, 40.0], device))?;
        x.masked_set(&[None, Some(mask("1000", device))], 1)?;
        assert_exact(&x, &[1, 20, 30, 40, 1, 5, 6, 7, 1, 20, 30, 40]);
        let too_few = x.masked_set(&masks, floats(&[1.0, 2.0], device));
        assert_fails(too_few.and_then(|x| values(&x)), "argument", "masked_set", "2 true elements");
        Ok(())
    })
}

#[test]
fn set_pairs_masks_with_masks_and_indices() -> Result<()> {
    on_every_device(|device| {
        let (rows, pair) = (mask("101", device), floats(&[-1.0, -2.0], device));
        let by_masks = grid(device)?.set((&rows, mask("0110", device)), &pair)?;
        assert_exact(&by_masks, &[0, -1, 2, 3, 4, 5, 6, 7, 8, 9, -2, 11]);
        let broadcast = grid(device)?.set((&rows, mask("0001", device)), -1)?;
        assert_exact(&broadcast, &[0, 1, 2, -1, 4, 5, 6, 7, 8, 9, 10, -1]);
        let with_index = grid(device)?.set((&rows, integers(&[3, 0], device)), &pair)?;
        assert_exact(&with_index, &[0, 1, 2, -1, 4, 5, 6, 7, -2, 9, 10, 11]);
        let whole_rows = grid(device)?.set(&rows, pair.unsqueeze(1))?;
        assert_exact(&whole_rows, &[-1, -1, -1, -1, 4, 5, 6, 7, -2, -2, -2, -2]);
        let x = grid(device)?;
        assert_exact(&x.set(x.gt(9)?, &pair)?, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, -1, -2]);
        Ok(())
    })
}

#[test]
fn set_refuses_counts_that_disagree() -> Result<()> {
    on_every_device(|device| {
        let (rows, three) = (mask("101", device), integers(&[0, 1, 2], device));
        for written in [
            grid(device)?.set((&rows, 0), &three),
            grid(device)?.set((&rows, &three), 0),
            grid(device)?.set((&rows, mask("1110", device)), 0),
        ] {
            assert_fails(written.and_then(|x| values(&x)), "argument", "set", "true elements");
        }
        Ok(())
    })
}

#[test]
fn a_column_major_copy_has_its_own_storage() -> Result<()> {
    on_every_device(|device| {
        let x = grid(device)?;
        let copy = x.copy_in(MemoryOrder::F)?;
        x.zero_()?;
        assert_eq!(copy.stride(), [1, 3]);
        assert_exact(&copy.as_strided([12], [1], None)?, &[0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11]);
        Ok(())
    })
}

#[test]
fn as_strided_is_a_view_that_stays_in_its_storage() -> Result<()> {
    on_every_device(|device| {
        let x = grid(device)?;
        assert_exact(&x.as_strided([2, 3], [1, -2], Some(5))?, &[5, 3, 1, 6, 4, 2]);
        x.as_strided([3], [5], None)?.fill_(-1)?;
        assert_exact(&x, &[-1, 1, 2, 3, 4, -1, 6, 7, 8, 9, -1, 11]);
        assert_fails(x.as_strided([3], [6], None), "index", "as_strided", "12 elements");
        assert_fails(x.as_strided([3], [-1], Some(1)), "index", "as_strided", "12 elements");
        Ok(())
    })
}
