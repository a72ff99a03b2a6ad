//! The threads of a native program: rayon's, which it may share with the rest of its work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(in crate::cpu) use parking_lot::Mutex;
pub(crate) use rayon::current_num_threads as threads;

use super::Work;
use super::round::{Gate, soon};

/// How long a helper stays for another round. Waking it again takes as long as a mid-sized kernel.
const LINGER: Duration = Duration::from_micros(200);

/// Where helpers linger. Each of them is counted once, as idle or by an invitation.
struct Lobby {
    idle: usize,
    invitations: Vec<Arc<Gate>>,
}

static LOBBY: Mutex<Lobby> = Mutex::new(Lobby { idle: 0, invitations: Vec::new() });
/// Whether there are invitations, which helpers watch without the lock.
static INVITED: AtomicBool = AtomicBool::new(false);

pub(super) fn spread(count: usize, helpers: usize, work: &Work) -> crate::Result<()> {
    let gate = Arc::new(Gate::new());
    gate.host(count, work, || {
        let mut lobby = LOBBY.lock();
        let present = helpers.min(lobby.idle);
        lobby.idle -= present;
        lobby.invitations.extend(std::iter::repeat_n(gate.clone(), present));
        INVITED.store(!lobby.invitations.is_empty(), Relaxed);
        drop(lobby);
        for gate in std::iter::repeat_n(gate.clone(), helpers - present) {
            rayon::spawn(move || help(gate));
        }
    })
}

fn help(first: Arc<Gate>) {
    let mut next = Some(first);
    while let Some(gate) = next {
        std::panic::catch_unwind(|| gate.visit()).unwrap_or_else(|_| gate.abandon());
        next = linger();
    }
}

fn linger() -> Option<Arc<Gate>> {
    LOBBY.lock().idle += 1;
    let start = Instant::now();
    loop {
        let is_late = start.elapsed() > LINGER;
        if is_late || soon(|| INVITED.load(Relaxed)) {
            let mut lobby = LOBBY.lock();
            let invitation = lobby.invitations.pop();
            INVITED.store(!lobby.invitations.is_empty(), Relaxed);
            if invitation.is_some() || is_late {
                lobby.idle -= usize::from(invitation.is_none());
                return invitation;
            }
        }
        // On a busy machine, whoever else needs this core gets it.
        std::thread::yield_now();
    }
}
