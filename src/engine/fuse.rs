//! Turns pending values into kernels.
//!
//! Which steps share a kernel never depends on reference counts, because in JavaScript dead handles live
//! until the collector runs. A count only ever spares the store of a value that nobody could ask for.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::lane::Buffer;
use super::pending::{Apply, Recipe};
use super::value::{Known, Value, View};
use crate::Result;
use crate::kernel::{Builder, Kernel, Reg, Routine};
use crate::layout::Layout;

/// On the GPU, an expression of at most this many steps is recomputed for each broadcast copy, to save a kernel.
const CHEAP_STEPS: usize = 8;

/// One value of the expression, read through one layout.
struct Visit {
    value: Arc<Value>,
    layout: Layout,
    reg: Reg,
    /// The references to the value from within this kernel.
    uses: usize,
    /// The visits that it is computed from, if it is computed here.
    operands: Option<SmallVec<usize, 3>>,
    /// Whether it is being evaluated for the second time, and is not just a part of another that is.
    repeated: bool,
}

struct Fusion {
    builder: Builder,
    inputs: SmallVec<Arc<Value>, 8>,
    visits: Vec<Visit>,
    /// Whether the kernel stores its results whole, and so can store others, and take a matrix product.
    maps: bool,
    /// The visit of that product, and its recipe.
    product: Option<(usize, Arc<Recipe>)>,
}

/// Why a value is being visited.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The kernel is to store it.
    Output,
    Operand,
    /// It is part of a value that is being evaluated for the second time.
    Sheltered,
}

impl Fusion {
    fn new(shape: &[usize], maps: bool) -> Self {
        Self {
            builder: Builder::new(shape),
            inputs: SmallVec::new(),
            visits: Vec::with_capacity(8),
            maps,
            product: None,
        }
    }

    /// Adds the steps that give `value` through `layout`, and returns the visit.
    fn visit(&mut self, value: &Arc<Value>, layout: Layout, role: Role) -> Result<usize> {
        // A visit holds its value, so one with a single holder has had none.
        if Arc::strong_count(value) > 1
            && let Some(index) = self
                .visits
                .iter()
                .rposition(|visit| Arc::ptr_eq(&visit.value, value) && visit.layout == layout)
        {
            self.visits[index].uses += 1;
            return Ok(index);
        }
        let storable = self.maps && layout.is_identity(value.len);
        let repeated = role == Role::Operand && value.evaluated.load(Relaxed) && Arc::strong_count(value) > 1;
        let (recipe, mut operands) = (value.recipe(), None);
        let inlined = match recipe.as_deref() {
            Some(Recipe::Apply(apply)) if storable || !(repeated || apply.awaits_product()) => {
                Self::compose(value, apply, &layout).map(|layouts| (apply, layouts))
            }
            _ => None,
        };
        let reg = match (inlined, value.known) {
            (Some((apply, layouts)), _) => {
                let role = if repeated || role == Role::Sheltered { Role::Sheltered } else { Role::Operand };
                let visits = apply
                    .operands
                    .iter()
                    .zip(layouts)
                    .map(|(view, layout)| self.visit(&view.value, layout, role));
                let visits = operands.insert(visits.collect::<Result<SmallVec<usize, 3>>>()?);
                let regs: SmallVec<Reg, 3> = visits.iter().map(|&visit| self.visits[visit].reg).collect();
                self.builder.apply(apply.op, &regs, value.dtype)
            }
            _ if storable
                && self.product.is_none()
                && matches!(recipe.as_deref(), Some(Recipe::Product(..))) =>
            {
                self.product = recipe.clone().map(|recipe| (self.visits.len(), recipe));
                operands = Some(SmallVec::new());
                self.builder.product(value.dtype)
            }
            (_, Known::Constant(bits)) if value.buffer.get().is_none() => {
                self.builder.constant(bits, value.dtype)
            }
            (_, Known::Positions) => self.builder.address(&layout),
            _ => self.load(value, &layout)?,
        };
        self.visits.push(Visit { value: value.clone(), layout, reg, uses: 1, operands, repeated });
        Ok(self.visits.len() - 1)
    }

    /// The layouts of an expression's operands when it is read through `layout`, unless it is better, or
    /// only possible, to compute it first.
    fn compose(value: &Value, apply: &Apply, layout: &Layout) -> Option<SmallVec<Layout, 2>> {
        let worthwhile = layout.numel() <= value.len || (value.device.is_gpu() && apply.steps <= CHEAP_STEPS);
        worthwhile.then(|| apply.operands.iter().map(|view| view.layout.compose(layout)).collect())?
    }

    fn load(&mut self, value: &Arc<Value>, layout: &Layout) -> Result<Reg> {
        // Each view of a paged value may be in another page, and so needs a binding of its own.
        let shared = !value.force()?.is_paged();
        let input =
            self.inputs.iter().position(|input| shared && Arc::ptr_eq(input, value)).unwrap_or_else(|| {
                self.inputs.push(value.clone());
                self.inputs.len() - 1
            });
        Ok(self.builder.load(input, layout, value.dtype))
    }

    /// Adds to `outputs` the visits that would otherwise be computed again: state, repeats, and enough to
    /// spare anyone a second matrix product.
    fn add_side_outputs(&self, outputs: &mut SmallVec<usize, 4>) {
        let mut needs_product: SmallVec<bool, 32> = SmallVec::new();
        for (index, visit) in self.visits.iter().enumerate() {
            let operands = visit.operands.as_ref().filter(|_| visit.layout.is_identity(visit.value.len));
            let costly = operands
                .is_some_and(|list| list.is_empty() || list.iter().any(|&operand| needs_product[operand]));
            let held_elsewhere = Arc::strong_count(&visit.value) > visit.uses + 1;
            let wanted = costly || visit.repeated || visit.value.is_state.load(Relaxed);
            if operands.is_some() && wanted && held_elsewhere && !outputs.contains(&index) {
                outputs.push(index);
            }
            needs_product.push(costly && !outputs.contains(&index));
        }
    }

    fn run(
        self,
        results: &[usize],
        routine: Routine,
        operands: &[&Buffer],
        outputs: &mut [Buffer],
    ) -> Result<()> {
        let regs: SmallVec<Reg, 4> = results.iter().map(|&visit| self.visits[visit].reg).collect();
        let kernel = Kernel { expression: self.builder.finish(&regs), routine };
        let inputs: SmallVec<&Buffer, 8> =
            self.inputs.iter().filter_map(|input| input.buffer.get()).collect();
        self.visits[0].value.device.run(&kernel, &inputs, operands, outputs)?;
        self.visits
            .iter()
            .filter(|visit| visit.operands.is_some())
            .for_each(|visit| visit.value.evaluated.store(true, Relaxed));
        Ok(())
    }
}

/// Computes values, in one kernel if they are on one device, have one length and fit its bindings.
pub(crate) fn compute(values: &[Arc<Value>]) -> Result<()> {
    let pending: SmallVec<&Arc<Value>, 4> =
        values.iter().filter(|value| value.buffer.get().is_none()).collect();
    let Some(&first) = pending.first() else { return Ok(()) };
    let alike = pending.iter().all(|value| value.len == first.len && value.device == first.device);
    if alike && compute_together(&pending)? {
        return Ok(());
    }
    if pending.len() > 1 {
        return pending.into_iter().try_for_each(|value| value.force().map(drop));
    }
    // With its operands stored, any one step fits.
    if let Some(Recipe::Apply(apply)) = first.recipe().as_deref() {
        apply
            .operands
            .iter()
            .filter(|view| view.value.recipe().is_some())
            .try_for_each(|view| view.value.force().map(drop))?;
    }
    compute(values)
}

/// Returns false, with nothing run, if the kernel would have too many buffers.
fn compute_together(values: &[&Arc<Value>]) -> Result<bool> {
    let (device, len) = (&values[0].device, values[0].len);
    if len == 0 {
        for value in values {
            value.finish(device.allocate(0, value.dtype)?);
        }
        return Ok(true);
    }
    let layout = match values[0].recipe().as_deref() {
        Some(Recipe::Apply(apply)) => Layout::contiguous(&apply.operands[0].layout.shape),
        _ => Layout::contiguous(&[len]),
    };
    let mut fusion = Fusion::new(&layout.shape, true);
    let mut results: SmallVec<usize, 4> = SmallVec::new();
    for value in values {
        let visit = fusion.visit(value, layout.clone(), Role::Output)?;
        if !results.contains(&visit) {
            results.push(visit);
        }
    }
    fusion.add_side_outputs(&mut results);

    let product = fusion.product.take();
    let (routine, operands) = match product.as_ref().map(|(visit, recipe)| (*visit, &**recipe)) {
        Some((visit, Recipe::Product(product, operands))) => {
            // Lanes expect a stored product to be the last output.
            results.sort_by_key(|&result| result == visit);
            (
                Routine::Product(product.clone().into()),
                operands.iter().map(Value::force).collect::<Result<_>>()?,
            )
        }
        _ => (Routine::Map, SmallVec::<_, 3>::new()),
    };
    if fusion.inputs.len() + results.len() > device.bindings(&routine) {
        return Ok(false);
    }
    let targets: SmallVec<Arc<Value>, 4> =
        results.iter().map(|&visit| fusion.visits[visit].value.clone()).collect();
    let mut buffers =
        targets.iter().map(|value| device.allocate(len, value.dtype)).collect::<Result<SmallVec<_, 4>>>()?;
    fusion.run(&results, routine, &operands, &mut buffers)?;
    targets.iter().zip(buffers).for_each(|(value, buffer)| value.finish(buffer));
    Ok(true)
}

impl Value {
    fn finish(&self, buffer: Buffer) {
        // Another thread may have got there first, with the same answer.
        self.buffer.get_or_init(|| buffer);
        let recipe = self.recipe.lock().take();
        drop(recipe);
        if self.is_state.load(Relaxed) {
            super::undo::release_spares();
        }
    }
}

impl View {
    /// Runs a routine on these elements, fused with the work that is pending for them.
    pub(super) fn feed(&self, routine: Routine, operands: &[&Buffer], outputs: &mut [Buffer]) -> Result<()> {
        self.feed_with(|_| routine.clone(), operands, outputs)
    }

    /// Stores these elements where `target` points in `output`.
    pub(super) fn store(&self, target: &Layout, output: &mut Buffer) -> Result<()> {
        self.feed_with(
            |builder| Routine::Write { access: builder.access(target) },
            &[],
            std::slice::from_mut(output),
        )
    }

    fn feed_with(
        &self,
        routine_for: impl Fn(&mut Builder) -> Routine,
        operands: &[&Buffer],
        outputs: &mut [Buffer],
    ) -> Result<()> {
        if let Some(buffer) = self.value.buffer.get() {
            let mut builder = Builder::new(&self.layout.shape);
            let (result, routine) = (builder.load(0, &self.layout, self.dtype()), routine_for(&mut builder));
            let kernel = Kernel { expression: builder.finish(&[result]), routine };
            return self.device().run(&kernel, &[buffer], operands, outputs);
        }
        loop {
            let mut fusion = Fusion::new(&self.layout.shape, false);
            let result = fusion.visit(&self.value, self.layout.clone(), Role::Operand)?;
            let routine = routine_for(&mut fusion.builder);
            if fusion.inputs.len() + outputs.len() <= self.device().bindings(&routine) {
                return fusion.run(&[result], routine, operands, outputs);
            }
            self.value.force()?;
        }
    }
}
