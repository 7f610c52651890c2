//! The `queue` construct of the Lift plugin: a queue, its dead-letter queue and a worker.

use ninefold_model::{Format, Problem};
use ninefold_syntax::{Entry, Node, Value};

use super::events::Owner;
use super::roles::Roles;
use super::{Compiler, Generated, merge};
use crate::serverless::naming::{dead_letter_id, normalized, queue_id};
use crate::serverless::setting::Setting;

/// What Lift takes a worker's timeout to be, whatever `provider.timeout` says.
const WORKER_SECONDS: u64 = 6;
const VISIBILITY_FACTOR: u64 = 6;
const FOURTEEN_DAYS: &str = "1209600";

impl Compiler<'_, '_> {
    /// Gives the service's functions with the workers that its constructs declare.
    pub(super) fn add_constructs(
        &mut self,
        declared: Setting,
        roles: &mut Roles,
    ) -> Result<(Setting, Vec<Consumer>), Problem> {
        let constructs = self.resolver.select(&["constructs"])?;
        self.is_read(&constructs, &self.service.clone(), "its constructs are");
        let grants = !self.resolver.select(&["lift", "automaticPermissions"])?.is("false");
        let (mut workers, mut consumers) = (Vec::new(), Vec::new());
        for (name, construct) in constructs.members() {
            if !self.is_read(&construct, name, "it is") {
                continue;
            } else if construct.get("type").is("webhook") {
                self.remark(name, "a webhook's API and authorizer are not read", &construct.key);
            } else if construct.get("type").is("queue") {
                let worker = construct.get("worker");
                let key = worker.text().map_or_else(|| format!("{name}Worker"), str::to_owned);
                if worker.is_map() {
                    let key = key.as_str().into();
                    workers.push(Entry { key, key_span: worker.key, value: worker.node });
                }
                if grants {
                    let arn = construct.heading().reference(&(queue_id(name) + ".Arn"));
                    roles.grant("sqs:SendMessage", &arn);
                }
                consumers.push(Consumer { name: name.to_owned(), construct, worker: key });
            }
        }
        let workers = Node { value: Value::Map(workers.into()), ..declared.heading().node };
        Ok((Setting { node: merge::extend(&declared.node, &workers, 2), ..declared }, consumers))
    }

    pub(super) fn add_lift_queue(&mut self, consumer: &Consumer) {
        let Consumer { name, construct, worker } = consumer;
        let Some(function) = self.functions.get(worker).cloned() else {
            return self.remark(name, "its worker is not among the functions", &construct.key);
        };
        let at = construct.heading();
        let (queue, dead_letters) = (queue_id(name), dead_letter_id(name));
        let (fifo, window) = (construct.get("fifo"), construct.get("maxBatchingWindow"));
        let (base, ending) =
            (format!("{}-{name}", self.stack_name), if fifo.is("true") { ".fifo" } else { "" });
        let is_encrypted = construct.get("encryption").is("kmsManaged");
        let key = if is_encrypted {
            construct.get("encryption").scalar("alias/aws/sqs")
        } else {
            at.clone()
        };
        let redrive = at.map([
            ("deadLetterTargetArn", at.reference(&format!("{dead_letters}.Arn"))),
            ("maxReceiveCount", construct.get("maxRetries").or(at.scalar("3"))),
        ]);
        let own = vec![
            ("QueueName", at.scalar(&format!("{base}{ending}"))),
            ("VisibilityTimeout", visibility(&function.config.get("timeout"), &window, &at)),
            ("RedrivePolicy", redrive),
            ("ContentBasedDeduplication", fifo.clone()),
        ];
        let failed = vec![
            ("QueueName", at.scalar(&format!("{base}-dlq{ending}"))),
            ("MessageRetentionPeriod", at.scalar(FOURTEEN_DAYS)),
        ];
        let failed_label = format!("{name}-dlq");
        let queues = [(&queue, name, "queue", own), (&dead_letters, &failed_label, "dlq", failed)];
        for (id, label, part, mut properties) in queues {
            properties.extend([("FifoQueue", fifo.clone()), ("KmsMasterKeyId", key.clone())]);
            let extension = construct.get("extensions").get(part).get("Properties");
            let layers = [at.map(properties), extension].into_iter().filter(Setting::is_map);
            let merged = merge::merge(layers.map(|layer| layer.node).collect());
            let merged = Setting { node: merged.unwrap_or(at.node.clone()), key: at.key.clone() };
            let resource =
                Generated { id, kind: "SQS::Queue", label, from: construct, condition: None };
            self.add(&resource, merged.members());
        }
        for id in [queue.clone(), dead_letters, function.id()] {
            self.labels.entry(id.into()).and_modify(|(_, format)| *format = Format::Lift);
        }
        self.add_lift_alarm(name, &construct.get("alarm"));

        let mapping = at.map([
            ("arn", at.reference(&format!("{queue}.Arn"))),
            ("batchSize", construct.get("batchSize").or(at.scalar("1"))),
            ("maximumBatchingWindow", window),
            ("functionResponseType", at.scalar("ReportBatchItemFailures")),
        ]);
        let config = &mapping.under("sqs").in_list().under("events");
        self.add_events(&Owner { key: name, config, ..Owner::function(&function, &at) });
    }

    fn add_lift_alarm(&mut self, name: &str, alarm: &Setting) {
        if alarm.is_set() {
            let queue = alarm.reference(&(dead_letter_id(name) + ".QueueName"));
            let dimension = alarm.map([("Name", alarm.scalar("QueueName")), ("Value", queue)]);
            let properties = [
                ("Namespace", alarm.scalar("AWS/SQS")),
                ("MetricName", alarm.scalar("ApproximateNumberOfMessagesVisible")),
                ("Dimensions", dimension.in_list()),
            ];
            let id = format!("{}LiftAlarm", normalized(name));
            self.add_once(&id, "CloudWatch::Alarm", &format!("{name}.alarm"), alarm, properties);
        }
    }
}

/// A queue construct, and the key of the function that reads it.
pub(super) struct Consumer {
    name: String,
    construct: Setting,
    worker: String,
}

fn visibility(timeout: &Setting, window: &Setting, construct: &Setting) -> Setting {
    let seconds = |setting: &Setting, default: u64| match setting.is_set() {
        true => setting.text().and_then(|text| text.parse::<u32>().ok()).map(u64::from),
        false => Some(default),
    };
    // What is unknown stands for the sum, which is unknown for the same reason.
    match (seconds(timeout, WORKER_SECONDS), seconds(window, 0)) {
        (Some(timeout), Some(window)) => {
            construct.scalar(&(timeout * VISIBILITY_FACTOR + window).to_string())
        }
        (None, _) if timeout.text().is_some() => timeout.clone(),
        (_, None) if window.text().is_some() => window.clone(),
        _ => construct.scalar("what Lift makes of an intrinsic function"),
    }
}
