//! Times and waits as people say them.

use std::fmt;
use std::time::Duration;

use crate::{Backoff, Count, Jitter, Schedule};

/// Displays a time in the unit that suits it: `25 ms`, `120 s`, `6 h`, `4 days`.
pub struct Spoken(pub Duration);

impl fmt::Display for Spoken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        let whole = |unit: u64, from: u64| {
            self.0.subsec_nanos() == 0 && seconds >= from && seconds.is_multiple_of(unit)
        };
        if whole(86_400, 172_800) {
            write!(f, "{} days", Count::Finite(seconds / 86_400))
        } else if whole(3_600, 3_600) {
            write!(f, "{} h", Count::Finite(seconds / 3_600))
        } else if whole(60, 1_200) {
            write!(f, "{} min", Count::Finite(seconds / 60))
        } else if whole(1, 0) {
            write!(f, "{} s", Count::Finite(seconds))
        } else if seconds == 0 {
            write!(f, "{} ms", (self.0.as_secs_f64() * 10_000.0).round() / 10.0)
        } else {
            write!(f, "{} s", (self.0.as_secs_f64() * 100.0).round() / 100.0)
        }
    }
}

impl fmt::Display for Backoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WAITS_SHOWN: usize = 3;
        match &self.schedule {
            Schedule::Unknown => return f.write_str("unknown"),
            _ if self.is_none() => {
                return f.write_str("none");
            }
            Schedule::Exponential { first, factor } => {
                write!(f, "{}", Spoken(*first))?;
                match *factor {
                    1.0 => {}
                    // Full jitter over a doubling wait is the SDKs' norm, and needs no more words.
                    2.0 if self.jitter == Jitter::FULL => {}
                    2.0 => f.write_str(" doubling")?,
                    _ => write!(f, " growing x{factor}")?,
                }
            }
            Schedule::Linear { first, step } => {
                write!(f, "{} growing by {}", Spoken(*first), Spoken(*step))?
            }
            Schedule::Listed(waits) => {
                let shown: Vec<_> =
                    waits.iter().take(WAITS_SHOWN).map(|wait| Spoken(*wait).to_string()).collect();
                write!(
                    f,
                    "{}{}",
                    shown.join(", "),
                    if waits.len() > WAITS_SHOWN { ", ..." } else { "" }
                )?;
            }
        }
        match self.jitter {
            Jitter::None => Ok(()),
            Jitter::FULL => f.write_str(", full jitter"),
            _ => f.write_str(", jitter"),
        }
    }
}

/// `1 function`, `2 functions`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", Count::Finite(count as u64), if count == 1 { "" } else { "s" })
}

/// A call as people name it: `DynamoDB PutItem`.
pub fn call_name(service: Option<&str>, operation: Option<&str>) -> String {
    match (service.map(service_name), operation) {
        (Some(service), Some(operation)) => format!("{service} {operation}"),
        (Some(service), None) => format!("{service} call"),
        (None, Some(operation)) => operation.to_owned(),
        (None, None) => "an AWS call".to_owned(),
    }
}

/// botocore's name for a service, as AWS writes it.
pub fn service_name(service: &str) -> String {
    const SPELLED: [(&str, &str); 18] = [
        ("apigatewaymanagementapi", "API Gateway"),
        ("autoscaling", "Auto Scaling"),
        ("bedrock-runtime", "Bedrock"),
        ("codebuild", "CodeBuild"),
        ("codedeploy", "CodeDeploy"),
        ("codepipeline", "CodePipeline"),
        ("iot-data", "IoT"),
        ("sesv2", "SES"),
        ("cloudformation", "CloudFormation"),
        ("cloudfront", "CloudFront"),
        ("cloudwatch", "CloudWatch"),
        ("cognito-idp", "Cognito"),
        ("dynamodb", "DynamoDB"),
        ("events", "EventBridge"),
        ("iot", "IoT"),
        ("s3control", "S3 Control"),
        ("secretsmanager", "Secrets Manager"),
        ("stepfunctions", "Step Functions"),
    ];
    const ACRONYM_LETTERS: usize = 3;
    match SPELLED.iter().find(|(name, _)| *name == service) {
        Some((_, spelled)) => (*spelled).to_owned(),
        None if service.len() <= ACRONYM_LETTERS || service == "http" => service.to_uppercase(),
        None => service
            .chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(service.chars().skip(1))
            .collect(),
    }
}
