//! Many tasks against a server that throttles, for minutes of paused time.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard};

use ninefold_retry::{Failure, Limiter, Limiters, Policy, TokenBuckets};
use tokio::time::sleep;

use crate::{built, ms, seconds, without_waits};

const TASKS: usize = 100;

#[derive(Default)]
struct Books {
    bucket: Option<TokenBuckets<()>>,
    served: u32,
    throttled: u32,
}

#[derive(Clone, Default)]
struct Server(Arc<Mutex<Books>>);

impl Server {
    fn books(&self) -> MutexGuard<'_, Books> {
        self.0.lock().expect("no panic")
    }

    fn allow(&self, per_second: u32) {
        self.books().bucket = TokenBuckets::new(per_second.into(), per_second).ok();
    }

    async fn answer(&self) -> Result<(), Failure> {
        sleep(ms(200)).await;
        let mut books = self.books();
        if books.bucket.as_ref().is_some_and(|bucket| bucket.try_take(&()).is_err()) {
            books.throttled += 1;
            return Err(Failure::THROTTLE);
        }
        books.served += 1;
        Ok(())
    }

    /// Served and throttled requests a second, over the next half minute.
    async fn rates(&self) -> (f64, f64) {
        let count = || {
            let books = self.books();
            (f64::from(books.served), f64::from(books.throttled))
        };
        let before = count();
        sleep(seconds(30)).await;
        let after = count();
        ((after.0 - before.0) / 30.0, (after.1 - before.1) / 30.0)
    }

    /// Unchecked, these tasks send 500 requests a second.
    fn load(&self, tenant: Option<(&Limiters<&'static str>, &'static str)>) {
        fastrand::seed(9);
        let policy = built(Policy::builder());
        for _ in 0..TASKS {
            let (server, policy) = (self.clone(), policy.clone());
            let limiter = tenant.map(|(limiters, name)| limiters.get(&name));
            tokio::spawn(async move {
                for _ in 0..10_000 {
                    let call = policy.run(|| server.answer());
                    _ = match &limiter {
                        Some(limiter) => call.limited_by(limiter).await,
                        None => call.await,
                    };
                }
            });
        }
    }
}

#[tokio::test(start_paused = true)]
async fn it_converges_on_the_servers_rate_and_recovers() {
    let server = Server::default();
    server.load(Some((&Limiters::new(), "only")));
    for capacity in [50, 10, 200] {
        server.allow(capacity);
        sleep(seconds(20)).await;
        let (served, throttled) = server.rates().await;
        assert!(
            served > 0.85 * f64::from(capacity) && throttled < 0.05 * served,
            "{capacity}: {served}, {throttled}"
        );
    }
    server.books().bucket = None;
    sleep(seconds(20)).await;
    let (served, _) = server.rates().await;
    assert!(served > 490.0, "{served}");
}

#[tokio::test(start_paused = true)]
async fn without_it_most_requests_are_throttled() {
    let server = Server::default();
    server.allow(50);
    server.load(None);
    let (served, throttled) = server.rates().await;
    assert!(throttled > 5.0 * served, "{served}, {throttled}");
}

#[tokio::test(start_paused = true)]
async fn one_tenants_throttles_do_not_slow_another() {
    let (tenants, noisy, quiet) = (Limiters::new(), Server::default(), Server::default());
    noisy.allow(5);
    noisy.load(Some((&tenants, "noisy")));
    quiet.load(Some((&tenants, "quiet")));
    let (served, _) = quiet.rates().await;
    assert!(served > 490.0, "{served}");
    assert!(tenants.get(&"noisy").limit().is_some_and(|limit| limit < 20.0));
    assert_eq!(tenants.get(&"quiet").limit(), None);
}

fn throttle(limiter: &Limiter) {
    let once = built(without_waits(1));
    _ = once.run(|| Err::<(), _>(Failure::THROTTLE)).limited_by(limiter).call();
    assert!(limiter.limit().is_some());
}

#[test]
fn a_limiter_that_is_reset_or_pushed_out_starts_afresh() {
    let tenants = Limiters::with_most_keys(NonZeroUsize::new(100).expect("above zero"));
    (0..1_000).for_each(|tenant| throttle(&tenants.get(&tenant)));
    let slowed = (0..1_000).filter(|tenant| tenants.get(tenant).limit().is_some()).count();
    assert!((1..200).contains(&slowed), "{slowed}");

    let limiter = Limiter::new();
    throttle(&limiter);
    limiter.clone().reset();
    assert_eq!(limiter.limit(), None);
}
