//! Requests from outside to end or to stop. Windows sends none: there, Ctrl-C ends whyred and its children together.

use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "none is sent"))]
pub enum Signal {
    Interrupt,
    Quit,
    Terminate,
    HangUp,
    Suspend,
}

impl Signal {
    /// As a shell gives it to a program that the signal ended.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::HangUp => 129,
            Self::Interrupt => 130,
            Self::Quit => 131,
            Self::Terminate => 143,
            Self::Suspend => 148,
        }
    }

    #[cfg(unix)]
    fn number(self) -> i32 {
        use signal_hook::consts;
        match self {
            Self::Interrupt => consts::SIGINT,
            Self::Quit => consts::SIGQUIT,
            Self::Terminate => consts::SIGTERM,
            Self::HangUp => consts::SIGHUP,
            Self::Suspend => consts::SIGTSTP,
        }
    }
}

/// Calls `handle` on a thread of its own for each of the `wanted` signals.
#[cfg(unix)]
pub fn on(wanted: &'static [Signal], handle: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    let numbers = wanted.iter().map(|signal| signal.number());
    let mut signals = signal_hook::iterator::Signals::new(numbers)?;
    std::thread::spawn(move || {
        for number in signals.forever() {
            if let Some(&signal) = wanted.iter().find(|signal| signal.number() == number) {
                handle(signal);
            }
        }
    });
    Ok(())
}

#[cfg(windows)]
pub fn on(_wanted: &'static [Signal], _handle: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    Ok(())
}

/// The same for each request to end. Where they cannot be caught, they end whyred.
pub fn on_termination(handle: impl Fn(Signal) + Send + 'static) {
    const ENDING: &[Signal] = &[Signal::Interrupt, Signal::Terminate, Signal::HangUp];
    let _ = on(ENDING, handle);
}

/// Makes a write past `ulimit -f` fail, in place of ending whyred. Unlike ignoring the signal, this is not inherited.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::<std::sync::atomic::AtomicBool>::default(),
    );
}

/// Stops whyred as a job, with any producer in the same pipeline.
pub fn stop_job() -> io::Result<()> {
    #[cfg(unix)]
    rustix::process::kill_current_process_group(rustix::process::Signal::STOP)?;
    Ok(())
}

/// Stops whyred alone.
pub fn stop_self() {
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP);
}
