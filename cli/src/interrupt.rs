//! Puts off Ctrl-C and its like while there is something to clean up. At other times they end the process at once.

use std::io;

/// While any of these lives, a signal is only noted. Dropping the last obeys it.
pub struct Hold(());

impl Hold {
    /// Fails if a signal is waiting, so that new work can't put it off for ever.
    pub fn new() -> io::Result<Self> {
        signals::hold();
        let hold = Self(());
        check().map(|()| hold)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        signals::release();
    }
}

/// Fails if a signal is waiting.
pub fn check() -> io::Result<()> {
    if signals::waiting().is_some() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
}

#[cfg(unix)]
mod signals {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::{flag, low_level};
    use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock, Mutex, PoisonError};

    /// A handler sets `waiting` and then reads `is_free`; a hold clears `is_free` and then reads `waiting`.
    /// So one of them sees the other.
    struct State {
        holds: Mutex<usize>,
        is_free: Arc<AtomicBool>,
        waiting: Arc<AtomicUsize>,
    }

    static STATE: LazyLock<State> = LazyLock::new(|| {
        let state = State { holds: Mutex::new(0), is_free: Arc::new(true.into()), waiting: Arc::default() };
        for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
            // Without a handler the signal still ends the process.
            let _ = flag::register_usize(signal, state.waiting.clone(), signal as usize)
                .and_then(|_| flag::register_conditional_default(signal, state.is_free.clone()));
        }
        state
    });

    /// As under `nohup`, or in a script's background job.
    #[allow(unsafe_code)]
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: zeros are a valid `sigaction`, and without a new one the call only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub fn hold() {
        let mut holds = STATE.holds.lock().unwrap_or_else(PoisonError::into_inner);
        *holds += 1;
        STATE.is_free.store(false, SeqCst);
    }

    pub fn release() {
        let mut holds = STATE.holds.lock().unwrap_or_else(PoisonError::into_inner);
        *holds -= 1;
        if *holds == 0 {
            STATE.is_free.store(true, SeqCst);
            waiting().into_iter().for_each(|signal| _ = low_level::emulate_default_handler(signal));
        }
    }

    pub fn waiting() -> Option<i32> {
        Some(STATE.waiting.load(SeqCst) as i32).filter(|&signal| signal != 0)
    }
}

#[cfg(not(unix))]
mod signals {
    pub fn hold() {}

    pub fn release() {}

    pub fn waiting() -> Option<i32> {
        None
    }
}
