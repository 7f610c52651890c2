use std::error::Error as _;
use std::io;
use std::time::{Duration, SystemTime};

use ninefold_retry::{Class, Failure, Policy, Reason, Scope};
use tokio::time::Instant;

use crate::{Dependency, built, ms, seconds, with_fixed_wait, without_waits};

#[test]
fn the_error_says_why_and_carries_the_last_cause() {
    let mut causes = ["first", "second", "third"].into_iter();
    let fail = || {
        Err::<(), _>(io::Error::new(
            io::ErrorKind::ConnectionReset,
            causes.next().expect("a cause"),
        ))
    };
    let error = built(without_waits(3)).run(fail).call().expect_err("it fails");
    assert_eq!(error.to_string(), "gave up after 3 attempts: no attempts are left");
    assert_eq!(error.source().map(ToString::to_string).as_deref(), Some("third"));
}

#[test]
fn aws_codes_outrank_statuses() {
    let answers = [
        ("SlowDown", 503),
        ("ThrottlingException", 400),
        ("RequestTimeout", 400),
        ("Other", 502),
        ("Other", 501),
        ("AccessDenied", 403),
    ];
    assert_eq!(
        answers.map(|(code, status)| Failure::of_aws(code, status).class),
        [
            Class::Throttle,
            Class::Throttle,
            Class::Transient,
            Class::Transient,
            Class::Permanent,
            Class::Permanent
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_cannot_finish_is_not_begun() {
    let policy = built(with_fixed_wait(9, seconds(2)).deadline(seconds(5)));
    let (start, dependency) = (Instant::now(), Dependency::default());
    let error = policy.run(|| dependency.down()).await.expect_err("it is down");
    assert_eq!((error.reason, error.attempts, start.elapsed()), (Reason::Deadline, 3, seconds(4)));
}

#[tokio::test(start_paused = true)]
async fn each_attempt_has_its_own_timeout() {
    let policy = built(without_waits(3).attempt_timeout(seconds(2)));
    let (start, dependency) = (Instant::now(), Dependency::default());
    let error = policy.run(|| dependency.hang()).await.expect_err("it hangs");
    assert_eq!((error.attempts, error.last, start.elapsed()), (3, None, seconds(6)));
}

#[tokio::test]
async fn an_attempt_that_is_always_busy_times_out() {
    let policy = built(without_waits(1).attempt_timeout(ms(5)));
    let busy = || async {
        let start = Instant::now();
        while start.elapsed() < seconds(20) {
            tokio::task::coop::consume_budget().await;
        }
        Ok::<_, Failure>(())
    };
    assert_eq!(policy.run(busy).await.map_err(|error| error.reason), Err(Reason::AttemptsSpent));
}

#[tokio::test(start_paused = true)]
async fn the_longest_limits_do_not_overflow() {
    let policy =
        built(with_fixed_wait(2, ms(1)).deadline(Duration::MAX).attempt_timeout(Duration::MAX));
    let slow = || async {
        tokio::time::sleep(seconds(1)).await;
        Err::<(), _>(Failure::TRANSIENT)
    };
    let error = Scope::within(Duration::MAX).run(policy.run(slow)).await.expect_err("it fails");
    assert_eq!((error.reason, error.attempts), (Reason::AttemptsSpent, 2));
}

#[test]
fn nothing_is_sent_after_a_lambdas_time_is_up() {
    let (policy, dependency) = (Policy::standard(), Dependency::default());
    let call = || policy.run(|| dependency.fail(Failure::TRANSIENT)).call();
    let error = Scope::for_lambda(SystemTime::UNIX_EPOCH).call(call).expect_err("it is late");
    assert_eq!((error.reason, dependency.requests()), (Reason::Deadline, 0));
}

#[tokio::test(start_paused = true)]
async fn a_blocking_attempt_is_told_its_number_and_the_nearer_limit() {
    for (deadline, allowed) in [(60, 2), (1, 1)] {
        let builder = without_waits(2).attempt_timeout(seconds(2)).deadline(seconds(deadline));
        let (policy, mut told) = (built(builder), Vec::new());
        let call = policy.run_informed(|attempt| {
            told.push((attempt.number(), attempt.timeout()));
            Err::<(), _>(Failure::TRANSIENT)
        });
        call.call().expect_err("it is down");
        assert_eq!(told, [1, 2].map(|number| (number, Some(seconds(allowed)))));
    }
}
