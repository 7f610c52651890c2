use std::num::NonZeroUsize;

use ninefold_retry::TokenBuckets;
use tokio::time::{Instant, advance};

use crate::{ms, seconds};

#[tokio::test(start_paused = true)]
async fn the_burst_is_chosen_apart_from_the_rate() {
    for (burst, in_first_second) in [(1, 100), (100, 199)] {
        let (buckets, mut admitted) = (TokenBuckets::new(100.0, burst).expect("a rate"), 0);
        for _ in 0..1_000 {
            admitted += (0..200).take_while(|_| buckets.try_take(&()).is_ok()).count();
            advance(ms(1)).await;
        }
        assert_eq!(admitted, in_first_second);
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_is_paced_by_key() {
    let (buckets, start) = (TokenBuckets::new(2.0, 5).expect("a rate"), Instant::now());
    for _ in 0..25 {
        buckets.take(&"busy").await;
    }
    assert_eq!(start.elapsed(), seconds(10));
    assert_eq!((buckets.try_take(&"busy"), buckets.try_take(&"other")), (Err(ms(500)), Ok(())));
}

#[test]
fn one_off_keys_neither_pile_up_nor_free_a_busy_key() {
    let buckets = TokenBuckets::new(0.001, 1).expect("a rate");
    let mut busy_admitted = 0;
    for key in 1..=200_000 {
        assert_eq!(buckets.try_take(&key), Ok(()));
        busy_admitted += u32::from(key % 100 == 0 && buckets.try_take(&0).is_ok());
    }
    assert_eq!(busy_admitted, 1);
    assert!(buckets.keys() <= 10_000, "{}", buckets.keys());
}

#[test]
fn the_number_of_keys_can_be_chosen() {
    let most = NonZeroUsize::new(100).expect("above zero");
    let buckets = TokenBuckets::new(0.001, 1).expect("a rate").with_most_keys(most);
    (0..1_000).for_each(|key| _ = buckets.try_take(&key));
    assert!((1..200).contains(&buckets.keys()), "{}", buckets.keys());
}

#[test]
fn a_blocking_taker_spends_a_token_and_waits_for_the_next() {
    let slow = TokenBuckets::new(0.001, 1).expect("a rate");
    slow.take_blocking(&());
    assert!(slow.try_take(&()).is_err());

    // Only a lower bound, which no load on the machine can break.
    let (start, quick) = (std::time::Instant::now(), TokenBuckets::new(100.0, 1).expect("a rate"));
    (0..4).for_each(|_| quick.take_blocking(&()));
    assert!(start.elapsed() >= ms(30));
}
