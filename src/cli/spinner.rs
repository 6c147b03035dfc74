//! A progress indicator on standard error, shown only on a terminal and only if the work takes a while.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::driver::Options;

const START_DELAY: Duration = Duration::from_millis(500);
const FRAME_INTERVAL: Duration = Duration::from_millis(100);

/// Dropping it clears the indicator.
pub struct Spinner {
    /// `None` unless standard error is a terminal.
    animation: Option<Animation>,
}

struct Animation {
    bar: ProgressBar,
    /// Nothing is sent: dropping the sender stops the thread.
    stop_sender: Sender<()>,
    thread: JoinHandle<()>,
}

impl Spinner {
    pub fn start() -> Spinner {
        if !std::io::stderr().is_terminal() {
            return Spinner { animation: None };
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template");
        let bar = ProgressBar::hidden().with_style(style);
        let (stop_sender, stop_receiver) = mpsc::channel();
        let thread_bar = bar.clone();
        let thread = std::thread::spawn(move || animate_until_stopped(&thread_bar, &stop_receiver));
        Spinner { animation: Some(Animation { bar, stop_sender, thread }) }
    }

    /// The default options, with progress going to this spinner.
    pub fn default_options(&self) -> Options {
        let mut options = Options::default();
        if let Some(animation) = &self.animation {
            let bar = animation.bar.clone();
            options.progress = Some(Arc::new(move |line| bar.set_message(line)));
        }
        options
    }
}

fn animate_until_stopped(bar: &ProgressBar, stop_receiver: &Receiver<()>) {
    let is_running_after = |delay| stop_receiver.recv_timeout(delay) == Err(RecvTimeoutError::Timeout);
    if is_running_after(START_DELAY) {
        bar.set_draw_target(ProgressDrawTarget::stderr());
        while is_running_after(FRAME_INTERVAL) {
            bar.tick();
        }
    }
    bar.finish_and_clear();
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some(animation) = self.animation.take() {
            drop(animation.stop_sender);
            animation.thread.join().ok();
        }
    }
}
