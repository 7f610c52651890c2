use std::cell::RefCell;

use ninefold_retry::{Failure, Reason, Token};

use crate::{Dependency, built, seconds, without_waits};

#[test]
fn a_write_is_repeated_only_if_it_never_left() {
    for (failure, requests) in
        [(Failure::TRANSIENT, 1), (Failure::TIMEOUT, 1), (Failure::TRANSIENT.never_sent(), 3)]
    {
        let (policy, dependency) = (built(without_waits(3)), Dependency::default());
        policy.run(|| dependency.fail(failure)).not_safe_to_repeat().call().expect_err("it fails");
        assert_eq!(dependency.requests(), requests, "{failure:?}");
    }
}

#[test]
fn no_outer_layer_repeats_a_write_in_doubt() {
    let (policy, dependency) =
        (built(without_waits(3).multiply_when_nested()), Dependency::default());
    let charge = || policy.run(|| dependency.fail(Failure::TIMEOUT)).not_safe_to_repeat().call();
    let error = policy.run(charge).when(|_| true).call().expect_err("it fails");
    assert_eq!((error.reason, dependency.requests()), (Reason::NotSafeToRepeat, 1));
}

#[tokio::test(start_paused = true)]
async fn a_token_is_never_made_anew_for_the_same_write() {
    let outer = built(without_waits(3).attempt_timeout(seconds(10)));
    for (inner, requests) in
        [(without_waits(3), 1), (without_waits(3).attempt_timeout(seconds(1)), 3)]
    {
        let (inner, dependency, sent) =
            (built(inner), Dependency::default(), RefCell::new(Vec::new()));
        let send = |token| {
            sent.borrow_mut().push(token);
            dependency.hang()
        };
        outer
            .run(|| inner.run_with_token(Token::random(), send).into_future())
            .await
            .expect_err("it hangs");
        let sent = sent.into_inner();
        assert_eq!(sent, vec![sent[0].clone(); requests]);
    }
}
