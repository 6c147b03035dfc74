//! Debug logging to standard error, which the environment variable `MINIMP_LOG` turns on.

use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::streams;

/// Holds a level such as `debug`, or a list such as `minimp::driver=debug,minimp::engine::bmc=debug`.
const FILTER_VARIABLE: &str = "MINIMP_LOG";

pub fn initialize() {
    let Ok(filter) = std::env::var(FILTER_VARIABLE) else { return };
    if filter.is_empty() {
        return;
    }
    match filter.parse::<Targets>() {
        Ok(targets) => {
            let formatter = tracing_subscriber::fmt::layer()
                .with_timer(tracing_subscriber::fmt::time::uptime())
                .with_writer(std::io::stderr);
            tracing_subscriber::registry().with(formatter).with(targets).try_init().ok();
        }
        Err(error) => streams::print_error(&format!("warning: {FILTER_VARIABLE} is ignored: {error}\n")),
    }
}
