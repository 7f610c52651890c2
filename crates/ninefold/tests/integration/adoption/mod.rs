//! What a team needs to run the audit in CI.

mod additions;
mod baseline;
mod configuration;
mod formats;
mod manual;
mod suppression;

use crate::project::{Json, Project, Run, items, plain};

const MULTIPLICATION: &str = "retry-multiplication";
const UNBOUNDED: &str = "unbounded-retries";

/// `name` on a schedule, which makes 3 x 3 attempts. Its first line is the function's.
fn scheduled(name: &str, properties: &str) -> String {
    format!(
        "
  {name}:
    Type: AWS::Serverless::Function
    Properties:
      Events: {{Tick: {{Type: Schedule, Properties: {{Schedule: rate(1 hour)}}}}}}
      {properties}"
    )
}

fn sdk_attempts(attempts: u32) -> String {
    format!("Environment: {{Variables: {{AWS_MAX_ATTEMPTS: {attempts}}}}}")
}

/// `Worker`, reading a queue that has no redrive policy.
const ENDLESS_QUEUE: &str = "
  Jobs:
    Type: AWS::SQS::Queue
  Worker:
    Type: AWS::Serverless::Function
    Properties: {Events: {Job: {Type: SQS, Properties: {Queue: !GetAtt Jobs.Arn}}}}";

impl Project {
    /// Writes `ninefold.toml`, with only the rules on that these tests are about.
    fn configured(self, settings: &str) -> Self {
        let wanted = [MULTIPLICATION, UNBOUNDED, "unused-suppression"];
        let others = ninefold_audit::explanations().filter(|rule| !wanted.contains(&rule.id));
        let off: String = others.map(|rule| format!("rules.{} = 'off'\n", rule.id)).collect();
        self.with("ninefold.toml", off + settings)
    }

    /// Replaces the first `old` in a file.
    fn edited(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.text(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.with(path, text.replacen(old, new, 1))
    }

    fn text(&self, path: &str) -> String {
        std::fs::read_to_string(self.path().join(path)).expect(path)
    }

    fn json_with(&self, arguments: &[&str]) -> Json {
        self.audit(&[&["--format", "json"], arguments].concat()).json()
    }
}

impl Json {
    /// Each finding as `level rule`.
    fn levels(&self) -> Vec<String> {
        let brief = self.brief("findings");
        brief.iter().map(|it| it.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect()
    }

    /// Each of a list's findings as `level rule resources`.
    fn brief(&self, list: &str) -> Vec<String> {
        let brief = |finding: &serde_json::Value| {
            let resources: Vec<_> = items(&finding["resources"]).iter().map(plain).collect();
            let [level, rule] = ["level", "rule"].map(|key| plain(&finding[key]));
            format!("{level} {rule} {}", resources.join(","))
        };
        self.list(list).iter().map(brief).collect()
    }
}

impl Run {
    #[track_caller]
    fn is_refused_with(&self, message: &str) {
        assert!(self.status == Some(2) && self.stderr.contains(message), "{message}: {self:?}");
    }
}
