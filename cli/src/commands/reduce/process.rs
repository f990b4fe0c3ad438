//! Runs a command with a time limit. Candidates often loop for ever, and the test is often a script, so on
//! Unix what the command has started is killed with it.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::interrupt;

/// How often to look for an interrupt, which a group of its own no longer hears.
const PATIENCE: Duration = Duration::from_millis(50);

/// The command's status, unless it took too long. The caller holds interrupts off.
pub fn run_within(command: &mut Command, limit: Duration) -> io::Result<Option<ExitStatus>> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (mut child, start) = (command.spawn()?, Instant::now());
    while let (Some(left), Ok(())) = (limit.checked_sub(start.elapsed()), interrupt::check()) {
        if let Some(status) = child.wait_timeout(left.min(PATIENCE))? {
            return interrupt::check().map(|()| Some(status));
        }
    }
    kill(&mut child)?;
    interrupt::check().map(|()| None)
}

fn kill(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        // It fails only if they have all ended.
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    child.kill()?;
    child.wait().map(drop)
}
