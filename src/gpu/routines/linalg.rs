//! The routines of `tenrec::linalg`. A team of invocations in one workgroup takes each small matrix or narrow
//! panel. Only Jacobi's method is blocked here: the rest is blocked above the lanes, with matrix products.

use std::sync::Arc;

use super::lanes_for;
use crate::Result;
use crate::gpu::launch::{Job, Launch};
use crate::gpu::wgsl::{INVOCATIONS, Mode, template};
use crate::gpu::{Buffer, Gpu};
use crate::kernel::linalg::{Linalg, SWEEPS, Task};

/// How much slower a multiply-add is here than in a matrix product.
const SLOWNESS: u64 = 16;
/// Up to this size, one team takes a matrix through all of Jacobi's sweeps.
const ONE_TEAM: usize = 32;
/// The rows in a block of a larger one.
const BLOCK: usize = 8;
/// The invocations that keep a software adapter busy. More would only add barriers, which are slow there.
const SOFTWARE_BUSY: usize = 512;

pub(super) fn run(
    gpu: &Arc<Gpu>,
    job: Job,
    linalg: &Linalg,
    operands: &[&Buffer],
    outputs: &[&Buffer],
) -> Result<()> {
    // With the expression in a shader of its own, the large ones are compiled once for each precision.
    super::map(gpu, job, &outputs[..1])?;
    let (Linalg { task, count, rows, columns }, dtype) = (*linalg, job.expression.dtype());
    let start = |template, names: &[&'static str]| {
        let launch = Launch::new(template).real(dtype).params([("rows", rows), ("columns", columns)]);
        names
            .iter()
            .zip(outputs)
            .fold(launch, |launch, (name, output)| launch.array(name, output, dtype, Mode::Write))
    };
    let teams = Teams { gpu, count, cost: linalg.cost() };
    match task {
        Task::Lu => teams.run(lanes_for(rows * columns, INVOCATIONS), || {
            start(template!("linalg/lu", after "linalg/team"), &["a", "origin", "parity"])
        }),
        Task::Cholesky => teams.run(rows.next_power_of_two(), || {
            start(template!("linalg/cholesky", after "linalg/team"), &["a"])
        }),
        Task::Triangular { upper, unit, offset, strides } => {
            Teams { count: count * columns, cost: rows * rows, ..teams }.run(1, || {
                start(template!("linalg/triangular", after "linalg/team"), &["b"])
                    .array("a", operands[0], dtype, Mode::Read)
                    .params([("upper", upper.into()), ("unit", unit.into()), ("offset", offset)])
                    .params(
                        ["across", "down", "along"].into_iter().zip(strides.map(|stride| stride as usize)),
                    )
            })
        }
        Task::Qr { q_columns } => {
            let width = columns.max(q_columns).next_power_of_two();
            let lanes = lanes_for(rows, INVOCATIONS / width);
            teams.run(width * lanes, || {
                start(template!("linalg/qr", after "linalg/team"), &["a", "r", "q"])
                    .params([("q_columns", q_columns), ("lanes", lanes)])
            })
        }
        Task::Jacobi { symmetric, vectors } => {
            Teams { count: count * rows * rows, cost: 1, ..teams }.run(1, || {
                start(template!("linalg/jacobi_start", after "linalg/team"), &["a", "basis", "progress"])
                    .params([("symmetric", symmetric.into()), ("vectors", vectors.into())])
            })?;
            jacobi(teams, rows, || {
                start(template!("linalg/jacobi", after "linalg/team"), &["a", "basis", "progress"])
                    .params([("symmetric", symmetric.into()), ("vectors", vectors.into())])
                    .real_params([("slack", linalg.slack())])
            })
        }
        Task::Inverse | Task::Spectrum { .. } => unreachable!("it is for the CPU alone"),
    }
}

/// The host cannot know when a large matrix has converged, so it launches every sweep. Those that come too
/// late return at once.
fn jacobi<'a>(matrices: Teams, n: usize, launch: impl Fn() -> Launch<'a>) -> Result<()> {
    let (block, together) = if n <= ONE_TEAM { (n.div_ceil(2), SWEEPS) } else { (BLOCK, 1) };
    let (pairs, width) = (n.div_ceil(2 * block), block.next_power_of_two());
    let spare = if matrices.gpu.info.software {
        SOFTWARE_BUSY / (matrices.count * pairs * width)
    } else {
        INVOCATIONS
    };
    let lanes = lanes_for(n.div_ceil(2), spare.next_power_of_two().min(INVOCATIONS / width));
    let cost = if n <= ONE_TEAM { matrices.cost } else { 24 * block * block * n };
    let teams = Teams { count: matrices.count * pairs, cost, ..matrices };
    for sweep in (0..SWEEPS).step_by(together) {
        for meeting in 0..2 * pairs - 1 {
            teams.run(width * lanes, || {
                launch()
                    .params([("block", block), ("pairs", pairs), ("lanes", lanes), ("meeting", meeting)])
                    .params([("first_sweep", sweep), ("end_sweep", sweep + together)])
            })?;
        }
    }
    Ok(())
}

/// Pieces of work that each take a team, and `cost` multiply-adds.
#[derive(Clone, Copy)]
struct Teams<'a> {
    gpu: &'a Gpu,
    count: usize,
    cost: usize,
}

impl Teams<'_> {
    /// Runs teams of `size`, which is a power of two.
    fn run<'a>(&self, size: usize, launch: impl Fn() -> Launch<'a>) -> Result<()> {
        launch()
            .params([("team_size", size), ("teams", self.count)])
            .arithmetic(SLOWNESS * self.cost.div_ceil(size) as u64)
            .run_groups(self.gpu, self.count.div_ceil(INVOCATIONS / size))
    }
}
