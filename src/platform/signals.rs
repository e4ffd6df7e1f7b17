//! Signals that end or suspend whyred. Windows sends none: there, Ctrl-C ends whyred and its children together.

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
    /// The exit status that a shell reports for a program that this signal ended or stopped.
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

/// Calls `handle` from a background thread whenever one of the `wanted` signals arrives.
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

/// Calls `handle` on SIGINT, SIGTERM and SIGHUP. If they cannot be caught, they end whyred as usual.
pub fn on_termination(handle: impl Fn(Signal) + Send + 'static) {
    const ENDING: &[Signal] = &[Signal::Interrupt, Signal::Terminate, Signal::HangUp];
    let _ = on(ENDING, handle);
}

/// Makes a write past `ulimit -f` fail instead of ending whyred. Children do not inherit a handler, as they would an
/// ignored signal.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::<std::sync::atomic::AtomicBool>::default(),
    );
}

/// Suspends whyred's whole process group, which includes any producer in the same pipeline.
pub fn stop_job() -> io::Result<()> {
    #[cfg(unix)]
    rustix::process::kill_current_process_group(rustix::process::Signal::STOP)?;
    Ok(())
}

/// Suspends only whyred.
pub fn stop_self() {
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP);
}
