//! The `switchyard` command as a function, and what it is given in place of a process of its own.

use std::{cell::RefCell, path::PathBuf, process::ExitCode, rc::Rc, sync::Arc};

use futures::future::LocalBoxFuture;
use switchyard_shared::{aws::Variables, transport::Transport};

pub type Embedded = fn(Process) -> LocalBoxFuture<'static, ExitCode>;

pub struct Process {
    /// Without the program's name.
    pub arguments: Vec<String>,
    pub variables: Variables,
    pub folder: PathBuf,
    pub transport: Arc<dyn Transport>,
    /// With none, it prints to our own output.
    pub capture: Option<Capture>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Out,
    Error,
}

#[derive(Clone, Default)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Default)]
pub struct Capture(Rc<RefCell<Printed>>);

impl Capture {
    pub fn write(&self, stream: Stream, text: &str) {
        // Colours follow our own terminal.
        let text = console::strip_ansi_codes(text);
        match stream {
            Stream::Out => self.0.borrow_mut().stdout.push_str(&text),
            Stream::Error => self.0.borrow_mut().stderr.push_str(&text),
        }
    }

    pub fn printed(&self) -> Printed {
        self.0.borrow().clone()
    }
}
