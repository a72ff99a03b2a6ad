//! The block interpreter: runs each step of an expression as a SIMD loop over a block that stays in L1.

use bytemuck::Pod;
use smallvec::SmallVec;

use super::Buffer;
use super::loops::{self, Block, GROUP, Loop, Stream};
use super::reader::Reader;
use super::simd::with_word;
use super::walk::{copy, copy_part, fill};
use crate::Result;
use crate::kernel::{Expression, Reg, Source, Step};

/// The most positions evaluated at once.
pub(super) const BLOCK: usize = 1024;
/// Rows at least this long are evaluated one at a time, so that their inputs need no copy.
pub(super) const LONG_ROW: usize = 128;

/// An expression with its inputs. A matrix product, if it uses one, is the last input.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub expression: &'a Expression,
    pub inputs: &'a [&'a Buffer],
}

impl<'a> Job<'a> {
    /// The work of evaluating it everywhere, in elementwise steps.
    pub fn cost(&self) -> usize {
        self.expression.len().saturating_mul(self.expression.program.steps.len())
    }

    /// The values, where they simply lie in an input.
    pub fn plain(&self) -> Option<&'a [u8]> {
        let Expression { program, shape, accesses, .. } = self.expression;
        let [Step { source: Source::Load { input, access }, dtype }] = program.steps[..] else { return None };
        let access = Some(&accesses[usize::from(access)]).filter(|access| access.is_flat(shape))?;
        Some(
            &self.inputs[usize::from(input)].elements()[access.offset * dtype.size()..]
                [..self.expression.len() * dtype.size()],
        )
    }

    pub fn evaluator(self) -> Result<Evaluator<'a>> {
        Evaluator::new(self)
    }
}

enum Action<'a> {
    Read(Reader<'a>),
    Constant(u64),
    Apply(Loop, [Reg; 3]),
}

struct Task<'a> {
    action: Action<'a>,
    size: usize,
    /// Where in the scratch buffer its values go, in bytes.
    slot: usize,
    /// The result that it is, if any.
    result: Option<usize>,
}

pub(super) struct Evaluator<'a> {
    expression: &'a Expression,
    tasks: Vec<Task<'a>>,
    /// Each step's values for the current block.
    streams: SmallVec<Stream, 16>,
    scratch: Buffer,
    plain: Option<&'a [u8]>,
    /// Whether whole groups go from the inputs to the output in one step, and so need no scratch.
    streams_through: bool,
}

// SAFETY: its streams only point to its inputs and its own scratch, which move with it.
unsafe impl Send for Evaluator<'_> {}

impl<'a> Evaluator<'a> {
    fn new(job: Job<'a>) -> Result<Self> {
        let Job { expression, inputs } = job;
        if let plain @ Some(_) = job.plain().filter(|_| expression.program.results.len() == 1) {
            let (tasks, streams) = Default::default();
            return Ok(Self {
                expression,
                tasks,
                streams,
                scratch: Buffer::EMPTY,
                plain,
                streams_through: false,
            });
        }
        let (steps, results) = (&expression.program.steps, &expression.program.results);
        let mut last_use: SmallVec<usize, 16> = std::iter::repeat_n(0, steps.len()).collect();
        for (index, step) in steps.iter().enumerate() {
            if let Source::Apply(_, operands) = step.source {
                operands.iter().for_each(|&reg| last_use[usize::from(reg)] = index);
            }
        }
        results.iter().for_each(|&reg| last_use[usize::from(reg)] = usize::MAX);

        // The extra cache line keeps slots from falling on the same cache sets.
        let widest = steps.iter().map(|step| step.dtype.size()).max().unwrap_or(1);
        let slot_bytes =
            (expression.len().min(BLOCK).next_multiple_of(GROUP) * widest).next_multiple_of(64) + 64;
        let (mut free, mut end) = (SmallVec::<usize, 16>::new(), 0);
        let mut tasks: Vec<Task> = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            let size = step.dtype.size();
            let result = results.iter().position(|&reg| usize::from(reg) == index);
            let action = match step.source {
                Source::Load { input, access } => Action::Read(Reader::new(
                    expression,
                    Some(inputs[usize::from(input)]),
                    Some(access),
                    size,
                )?),
                Source::Address { access } => {
                    Action::Read(Reader::new(expression, None, Some(access), size)?)
                }
                Source::Product => Action::Read(Reader::new(expression, inputs.last().copied(), None, size)?),
                Source::Constant { slot } => Action::Constant(expression.constants[usize::from(slot)]),
                Source::Apply(op, operands) => {
                    let operand = expression.program.dtype(operands[op.arity() - 1]);
                    Action::Apply(loops::select(op, operand, step.dtype), operands)
                }
            };
            let mut grow = |bytes| {
                end += bytes;
                end - bytes
            };
            let slot = match action {
                Action::Constant(_) if result.is_none() => grow(GROUP * 8),
                Action::Constant(_) => grow(slot_bytes),
                _ => free.pop().unwrap_or_else(|| grow(slot_bytes)),
            };
            if let Action::Apply(_, operands) = action {
                for reg in operands.map(usize::from) {
                    if last_use[reg] == index && !matches!(tasks[reg].action, Action::Constant(_)) {
                        last_use[reg] = usize::MAX;
                        free.push(tasks[reg].slot);
                    }
                }
            }
            tasks.push(Task { action, size, slot, result });
        }

        let mut scratch = Buffer::new(end)?;
        for task in &tasks {
            if let Action::Constant(bits) = task.action {
                scratch.elements_mut()[task.slot / 8..][..GROUP * task.size / 8]
                    .fill(loops::repeated(bits, task.size));
            }
        }
        let streams = std::iter::repeat_n(Stream { start: std::ptr::null(), step: 0 }, tasks.len()).collect();
        let streams_through = matches!(&tasks[..], [sources @ .., Task { action: Action::Apply(..), result: Some(0), .. }]
        if results.len() == 1
            && sources.iter().any(|task| matches!(task.action, Action::Read(_)))
            && sources.iter().all(|task| match &task.action {
                Action::Read(reader) => reader.is_flat(),
                action => matches!(action, Action::Constant(_)),
            }));
        Ok(Self { expression, tasks, streams, scratch, plain: None, streams_through })
    }

    /// Evaluates `count` positions from `start`. A result is computed straight into its entry of
    /// `targets` where it has one of whole groups.
    fn evaluate(&mut self, start: usize, count: usize, targets: &mut [&mut [u8]]) {
        assert!(
            (count <= BLOCK || (self.streams_through && targets.len() == 1 && count.is_multiple_of(GROUP)))
                && start + count <= self.expression.len()
        );
        let (groups, scratch) = (count.div_ceil(GROUP), self.scratch.elements_mut::<u8>().as_mut_ptr());
        let streams = &mut self.streams[..];
        for (index, task) in self.tasks.iter_mut().enumerate() {
            let step = GROUP * task.size;
            let slot = scratch.wrapping_add(task.slot);
            let target = task.result.and_then(|result| targets.get_mut(result));
            let room = target
                .filter(|target| target.len() == groups * step)
                .map_or(slot, |target| target.as_mut_ptr());
            streams[index] = match task.action {
                Action::Read(ref reader) if count > BLOCK => reader.in_place(start, count),
                Action::Constant(_) => Stream { start: slot, step: 0 },
                Action::Read(ref mut reader) => {
                    // SAFETY: a slot or a target of this length holds the groups, and nothing else refers to it.
                    let room = unsafe { std::slice::from_raw_parts_mut(room, groups * step) };
                    reader.read(start, count, room)
                }
                Action::Apply(run, [a, b, c]) => {
                    let operands =
                        [streams[usize::from(a)], streams[usize::from(b)], streams[usize::from(c)]];
                    let uniform = operands[0].step | operands[1].step | operands[2].step == 0;
                    let output = if uniform { slot } else { room };
                    // SAFETY: each operand's stream was made for these groups and its slot is not reused before
                    // its last use, and the output is this step's own.
                    unsafe { run(&Block { groups: if uniform { 1 } else { groups }, operands, output }) };
                    Stream { start: output, step: if uniform { 0 } else { step } }
                }
            };
        }
    }

    /// The values of a result for the `count` positions just evaluated.
    fn result(&mut self, result: usize, count: usize) -> &[u8] {
        let reg = usize::from(self.expression.program.results[result]);
        let (Task { size, slot, .. }, stream) = (&self.tasks[reg], self.streams[reg]);
        if stream.step != 0 {
            // SAFETY: the stream spans the block's groups, in memory that outlives this borrow.
            return unsafe { std::slice::from_raw_parts(stream.start, count * size) };
        }
        with_word!(size, Word => {
            // SAFETY: a uniform stream holds one group.
            let value = unsafe { stream.start.cast::<Word>().read() };
            let slot = &mut self.scratch.elements_mut::<Word>()[slot / size..][..count];
            fill(slot, value);
            bytemuck::cast_slice(slot)
        })
    }

    /// All the values, where they simply lie in an input.
    pub fn plain<T: Pod>(&self) -> Option<&'a [T]> {
        self.plain.map(bytemuck::cast_slice)
    }

    /// The first result at `count` positions from `start`.
    #[inline]
    pub fn values<T: Pod>(&mut self, start: usize, count: usize) -> &[T] {
        if let Some(plain) = self.plain() {
            return &plain[start..][..count];
        }
        self.evaluate(start, count, &mut []);
        bytemuck::cast_slice(self.result(0, count))
    }

    /// Cuts the `count` positions from `start` into blocks, each as its distance from `start` and its length.
    pub fn blocks(&self, start: usize, count: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let row = self.expression.shape[self.expression.shape.len() - 1];
        let by_row = self.expression.shape.len() > 1 && row >= LONG_ROW;
        let mut done = 0;
        std::iter::from_fn(move || {
            let len = (count - done).min(if by_row { row - (start + done) % row } else { BLOCK }).min(BLOCK);
            done += len;
            (len > 0).then_some((done - len, len))
        })
    }

    /// Fills each of `outputs` with its result, for the positions from `start`.
    pub fn fill(&mut self, start: usize, outputs: &mut [&mut [u8]]) {
        if let ([output], [Task { action: Action::Constant(bits), size, .. }]) =
            (&mut *outputs, &self.tasks[..])
        {
            return with_word!(size, Word => fill(bytemuck::cast_slice_mut(output), *bits as Word); 1 => u8, 2 => u16, 4 => u32, _ => u64);
        }
        if let ([output], Some(plain)) = (&mut *outputs, self.plain) {
            let source = &plain[start * self.expression.dtype().size()..][..output.len()];
            return copy_part(source, output, plain.len());
        }
        if let ([output], [Task { action: Action::Read(reader), .. }]) = (&mut *outputs, &self.tasks[..])
            && reader.transpose_into(start, output)
        {
            return;
        }
        let results = &self.expression.program.results;
        let sizes: SmallVec<usize, 4> =
            results.iter().map(|&reg| self.tasks[usize::from(reg)].size).collect();
        let count = outputs[0].len() / sizes[0];
        let streamed = if self.streams_through { count / GROUP * GROUP } else { 0 };
        if streamed > 0 {
            self.evaluate(start, streamed, &mut [&mut outputs[0][..streamed * sizes[0]]]);
        }
        for (done, len) in
            self.blocks(start + streamed, count - streamed).map(|(done, len)| (streamed + done, len))
        {
            let mut targets: SmallVec<&mut [u8], 4> = SmallVec::new();
            for (output, size) in outputs.iter_mut().zip(&sizes) {
                targets.push(&mut output[done * size..][..len * size]);
            }
            self.evaluate(start + done, len, &mut targets);
            for (result, target) in targets.iter_mut().enumerate() {
                let stream = self.streams[usize::from(results[result])];
                if stream.step == 0 {
                    // SAFETY: a uniform stream holds one group.
                    with_word!(sizes[result], Word => fill(bytemuck::cast_slice_mut(target), unsafe { stream.start.cast::<Word>().read() }));
                } else if stream.start != target.as_ptr() {
                    copy(self.result(result, len), target);
                }
            }
        }
    }
}
