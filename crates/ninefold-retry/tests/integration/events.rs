use std::sync::{Mutex, mpsc};

use ninefold_retry::{Class, Event, Failure, Reason};
use tracing::{Level, Metadata, Subscriber, span};

use crate::{Dependency, built, ms, with_fixed_wait, without_waits};

#[test]
fn the_hook_hears_retries_recoveries_and_failures() {
    let (sender, events) = mpsc::channel();
    let policy = built(with_fixed_wait(2, ms(1)).on_event(move |event| _ = sender.send(event)));
    for failures in [0, 1, 2] {
        let dependency = Dependency::default();
        _ = policy.run(|| dependency.fail_first(failures, Failure::THROTTLE)).call();
    }
    let retrying = Event::Retrying { attempt: 1, class: Class::Throttle, delay: ms(1) };
    let gave_up = Event::GaveUp { attempts: 2, reason: Reason::AttemptsSpent };
    assert_eq!(
        Vec::from_iter(events.try_iter()),
        [retrying, Event::Recovered { attempts: 2 }, retrying, gave_up]
    );
}

static LEVELS: Mutex<Vec<(std::thread::ThreadId, Level)>> = Mutex::new(Vec::new());

/// Global, since tests on other threads could otherwise cache "no one listens" for a call site.
struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("ninefold_retry")
    }
    fn event(&self, event: &tracing::Event<'_>) {
        LEVELS
            .lock()
            .expect("no panic")
            .push((std::thread::current().id(), *event.metadata().level()));
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn tracing_warns_only_of_giving_up() {
    tracing::subscriber::set_global_default(Recorder).expect("the only subscriber");
    built(without_waits(3))
        .run(|| Err::<(), _>(Failure::TRANSIENT))
        .call()
        .expect_err("it is down");
    let all = LEVELS.lock().expect("no panic").clone();
    let own = all
        .into_iter()
        .filter_map(|(thread, level)| (thread == std::thread::current().id()).then_some(level));
    assert_eq!(Vec::from_iter(own), [Level::DEBUG, Level::DEBUG, Level::WARN]);
}
