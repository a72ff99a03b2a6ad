//! Undoes the writes that a GPU turns out to have had no memory for.
//!
//! A browser says so late. Until a cell's value is known to be sound, the cell keeps an earlier one as a *spare*. A
//! read puts the spares of lost values back, and fails if it did. Before that, all that uses a lost value is lost too.

use std::cell::RefCell;
use std::sync::Arc;

use super::Cell;
use super::fault::Faults;
use super::lane::Buffer;
use super::pending::Recipe;
use super::value::{Known, Value};
use crate::error::{Result, ensure};
use crate::gpu::{ANSWERS_LATE, Doubts, Standing};

/// How many cells are looked at, on average, for each that is written or computed.
const SWEEP_RATE: usize = 8;

pub(super) struct Spare {
    pub value: Arc<Value>,
    /// Set if the cell has made guarded writes to its buffer since: the doubts that the buffer had before them.
    pub unpatched: Option<Doubts>,
    /// How many reads had begun when it was taken.
    reads: u32,
    /// The spare before it, while it is itself in doubt.
    older: Option<Box<Self>>,
}

/// Calls [`Cell::settle`] on one cell, unless that is gone.
type Settler = Box<dyn Fn(Option<&mut bool>) -> bool>;

thread_local! {
    /// The cells with spares, and the credit towards the next sweep of them.
    static LISTED: RefCell<(Vec<Settler>, usize)> = const { RefCell::new((Vec::new(), 0)) };
    static READS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

fn sweep(mut undone: Option<&mut bool>) {
    LISTED.with_borrow_mut(|(cells, credit)| {
        *credit += SWEEP_RATE;
        if undone.is_some() || *credit >= cells.len() {
            cells.retain(|settle| settle(undone.as_deref_mut()));
            *credit = 0;
        }
    });
}

/// Now and then, frees the spares that are no longer needed.
pub(super) fn release_spares() {
    if ANSWERS_LATE {
        sweep(None);
    }
}

pub(super) fn note_read() {
    if ANSWERS_LATE {
        READS.set(READS.get().wrapping_add(1));
    }
}

pub(super) fn undo_lost_writes() -> Result<()> {
    let mut undone = false;
    if ANSWERS_LATE {
        sweep(Some(&mut undone));
    }
    ensure!(!undone, OutOfMemory, "read", "the GPU ran out of memory, so some writes in place were undone");
    Ok(())
}

impl Cell {
    pub fn has_spare(&self) -> bool {
        ANSWERS_LATE && self.1.is_some()
    }

    /// Has a cell settled from time to time, for as long as it has a spare.
    pub fn enlist(settler: Settler) {
        release_spares();
        LISTED.with_borrow_mut(|(cells, _)| cells.push(settler));
    }

    /// Takes the value as the spare if it is sound, or there is no other. So it does once after a read has begun, since
    /// a loop that writes before it awaits may never hold a value that is already sound.
    #[inline]
    pub(super) fn keep_spare(&mut self) {
        if !ANSWERS_LATE || !self.0.device.is_gpu() {
            return;
        }
        let reads = READS.get();
        let is_due = |spare: &Spare| {
            spare.reads != reads && spare.older.is_none() && !Arc::ptr_eq(&spare.value, &self.0)
        };
        let sound = self.1.is_some() && self.0.standing() == Standing::Sound;
        if (sound || self.1.as_deref().is_none_or(is_due))
            && let Some(value) = self.0.lasting()
        {
            let older = self.1.take().filter(|_| !sound);
            self.1 = Some(Box::new(Spare { value, unpatched: None, reads, older }));
        }
    }

    /// Drops a spare that is not needed, and tells whether one is left. Given `undone`, it also puts the spare in
    /// the place of a lost value, and says so there.
    pub fn settle(&mut self, undone: Option<&mut bool>) -> bool {
        let Some(spare) = &mut self.1 else { return false };
        if spare.older.is_some() && spare.value.standing() == Standing::Sound {
            spare.older = None;
        }
        if self.0.standing() == Standing::Sound {
            self.1 = None;
            // A constant may yet be stored, and be refused the room.
            if self.0.buffer.get().is_none() {
                self.keep_spare();
            }
        } else if let Some(undone) = undone
            && self.0.is_lost(&mut Vec::new())
        {
            *undone |= self.go_back();
        }
        self.1.is_some()
    }

    /// Takes on the newest spare that is not lost, if there is one.
    fn go_back(&mut self) -> bool {
        while let Some(spare) = &mut self.1 {
            if let (Some(doubts), Standing::Lost) = (&spare.unpatched, spare.value.standing()) {
                spare.value = spare.value.salvage(doubts);
            }
            if spare.value.standing() != Standing::Lost {
                self.0 = spare.value.alias(self.0.dtype, self.0.len);
                return true;
            }
            self.1 = spare.older.take();
        }
        false
    }
}

impl Value {
    /// Pending work is in doubt, since it has yet to find room.
    fn standing(&self) -> Standing {
        let stored = match (self.buffer.get().zip(self.device.lane()), self.known) {
            (Some((buffer, gpu)), _) => gpu.standing(buffer.gpu()),
            (None, Known::Constant(_)) => Standing::Sound,
            _ => Standing::Doubted,
        };
        stored.max(self.standing_of_checks())
    }

    /// Whether it is lost, or is to be computed from a value that is.
    fn is_lost(&self, seen: &mut Vec<*const Self>) -> bool {
        if seen.contains(&std::ptr::from_ref(self)) {
            return false;
        }
        seen.push(self);
        self.standing() == Standing::Lost
            || match self.recipe().as_deref() {
                Some(Recipe::Apply(apply)) => apply.operands.iter().any(|view| view.value.is_lost(seen)),
                Some(Recipe::Product(_, operands)) => operands.iter().any(|value| value.is_lost(seen)),
                None => false,
            }
    }

    /// The same elements, safe from a later refusal. Pending work is copied, so that the copy is never stored, unless
    /// it reads buffers: pinning those would make writes to them copy.
    fn lasting(self: &Arc<Self>) -> Option<Arc<Self>> {
        if self.buffer.get().is_some() {
            return Some(self.clone());
        }
        (self.size().1 == 0).then(|| {
            let blank = Self::new(&self.device, self.dtype, self.len, self.faults.clone());
            Arc::new(Self { known: self.known, recipe: self.recipe().into(), ..blank })
        })
    }

    /// Takes the buffer of a value that guarded writes have lost. It holds those that came before the failure.
    fn salvage(&self, doubts: &Doubts) -> Arc<Self> {
        let buffer = self.buffer.get().expect("it was written").gpu().salvage(doubts);
        let lost_checks = self.standing_of_checks() == Standing::Lost;
        let faults = if lost_checks { Faults::default() } else { self.faults.clone() };
        Self::new(&self.device, self.dtype, self.len, faults).holding(Buffer::Gpu(buffer.into()))
    }
}
