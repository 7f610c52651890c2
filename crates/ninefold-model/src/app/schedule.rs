//! EventBridge's `rate(...)` and `cron(...)` expressions.

use std::time::Duration;

const MINUTES_A_DAY: u64 = 24 * 60;

/// The gaps between a schedule's firings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// A `cron` that fires at most once a day counts as daily.
    pub shortest: Duration,
    /// A `cron` that skips any day counts as daily.
    pub longest: Duration,
}

pub fn firing_period(expression: &str) -> Option<Period> {
    let (kind, fields) = expression.trim().strip_suffix(')')?.split_once('(')?;
    let mut fields = fields.split_whitespace();
    let (first, second) = (fields.next()?, fields.next()?);
    let (shortest, longest) = match kind {
        "rate" => {
            let unit = match second.trim_end_matches('s') {
                "minute" => 1,
                "hour" => 60,
                "day" => MINUTES_A_DAY,
                _ => return None,
            };
            let minutes = u64::from(first.parse::<u32>().ok().filter(|&count| count > 0)?) * unit;
            (minutes, minutes)
        }
        "cron" => {
            let (minutes, hours) = (values(first, 60)?, values(second, 24)?);
            let times: Vec<_> = hours
                .iter()
                .flat_map(|hour| minutes.iter().map(move |at| hour * 60 + at))
                .collect();
            let overnight = times.first()? + MINUTES_A_DAY - times.last()?;
            let gaps = times.windows(2).map(|pair| pair[1] - pair[0]);
            let is_daily = fields.all(|field| matches!(field, "*" | "?"));
            (
                gaps.clone().fold(overnight, u64::min),
                if is_daily { gaps.fold(overnight, u64::max) } else { MINUTES_A_DAY },
            )
        }
        _ => return None,
    };
    Some(Period { shortest: Duration::from_mins(shortest), longest: Duration::from_mins(longest) })
}

/// The values below `limit` that a field such as `0/15`, `9-17` or `5,35` allows, in order.
fn values(field: &str, limit: u64) -> Option<Vec<u64>> {
    let number = |text: &str| text.parse::<u64>().ok().filter(|&number| number < limit);
    let mut allowed = 0_u64;
    for part in field.split(',') {
        let (range, step) = match part.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|&step| step > 0)?)),
            None => (part, None),
        };
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (0, limit - 1),
            Some((first, last)) => (number(first)?, number(last)?),
            None if step.is_some() => (number(range)?, limit - 1),
            None => (number(range)?, number(range)?),
        };
        // A range such as `22-2` wraps round.
        let last = if last < first { last + limit } else { last };
        (first..=last).step_by(step.unwrap_or(1)).for_each(|value| allowed |= 1 << (value % limit));
    }
    Some((0..limit).filter(|value| allowed >> value & 1 == 1).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_period_is_the_shortest_gap() {
        for (expression, minutes) in [
            ("rate(1 minute)", Some(1)),
            ("rate(2 hours)", Some(120)),
            ("cron(* * * * ? *)", Some(1)),
            ("cron(0/15 9-17 ? * MON-FRI *)", Some(15)),
            ("cron(5,50 * * * ? *)", Some(15)),
            ("cron(0 22-2 * * ? *)", Some(60)),
            ("cron(0 */6 * * ? *)", Some(360)),
            ("cron(0 12 1 * ? *)", Some(1_440)),
            ("cron(0/0 * * * ? *)", None),
            ("rate(${Minutes} minutes)", None),
            ("at(2027-01-01T00:00:00)", None),
        ] {
            let period = super::firing_period(expression);
            assert_eq!(
                period.map(|period| period.shortest.as_secs() / 60),
                minutes,
                "{expression}"
            );
        }
    }

    #[test]
    fn the_longest_gap_counts_the_days_that_are_skipped() {
        for (expression, minutes) in [
            ("cron(5,50 * * * ? *)", 45),
            ("cron(0/15 2 1 * ? *)", 1_440),
            ("cron(* * ? * MON *)", 1_440),
        ] {
            let longest =
                super::firing_period(expression).map(|period| period.longest.as_secs() / 60);
            assert_eq!(longest, Some(minutes), "{expression}");
        }
    }
}
