//! What each language can say, a form to a line. `¤` is another expression, `§` a name from the
//! application, and `¶` a number. Forms with no `¤` are the leaves.

pub(super) const NUMBERS: &str =
    "0 1 2 3 -1 0.5 6 30 900 43200 4294967295 4294967296 9223372036854775807 1e308 1e-300";

/// CloudFormation, SAM and state machines, in what is both JSON and YAML.
pub(super) const TEMPLATE: &str = r#"¶
"¶"
"§"
""
"é${"
"${§}"
"${§.Arn}é}"
null
true
{}
[]
"{{resolve:ssm:§}}"
"{{resolve:ref:§}}}"
"{% $§ < ¶ %}"
"{\"§\": ${§}, \"maxReceiveCount\": ¶}"
"arn:aws:§:::§:§"
"arn:aws:states:::lambda:invoke.waitForTaskToken"
"rate(¶ minutes)"
"cron(¶/¶ ¶-¶ * * ? *)"
{"Ref": "§"}
{"Ref": "AWS::NoValue"}
{"Ref": "AWS::Region"}
{"Ref": "Given"}
{"Ref": "Open"}
{"Fn::GetAtt": ["§", "Arn"]}
{"Fn::GetAtt": "§.Value"}
{"Condition": "Chosen"}
{"Fn::Sub": "${§}-${AWS::StackName}-${!é}"}
{"Fn::Transform": {"Name": "AWS::Include", "Parameters": {"Location": "§"}}}
[¤, ¤]
{"§": ¤, "§": ¤}
{"Ref": ¤}
{"Fn::GetAtt": [¤, ¤]}
{"Fn::If": ["Chosen", ¤, ¤]}
{"Fn::If": [{"Fn::Equals": [{"Ref": "Open"}, "a"]}, ¤, ¤]}
{"Fn::If": [¤, ¤, ¤]}
{"Fn::Equals": [¤, ¤]}
{"Fn::And": [¤, ¤]}
{"Fn::Or": [¤, {"Fn::Not": [¤]}]}
{"Fn::Sub": ["${a}${b}", {"a": ¤, "b": ¤}]}
{"Fn::Sub": ¤}
{"Fn::Join": [¤, [¤, ¤]]}
{"Fn::Split": [¤, ¤]}
{"Fn::Select": [¤, [¤, ¤]]}
{"Fn::Length": ¤}
{"Fn::FindInMap": ["Table", ¤, "a", {"DefaultValue": ¤}]}
{"Fn::ImportValue": ¤}
{"Fn::ToJsonString": ¤}
{"Fn::ForEach::Loop": ["It", ¤, {"§${It}&{It}": ¤}]}
[{"ErrorEquals": ["States.ALL"], "MaxAttempts": ¤, "BackoffRate": ¤, "IntervalSeconds": ¶, "Next": "§"}]
{"Type": "Choice", "Choices": [{"NumericLessThan": ¤, "Next": "§"}], "Default": "§"}
{"Type": "Map", "ItemProcessor": {"StartAt": "§", "States": {"§": ¤}}, "Next": "§"}"#;

/// What the forms above refer to.
pub(super) const TEMPLATE_SECTIONS: &str = r#"
Parameters: {Given: {Type: String, Default: ¤}, Open: {Type: CommaDelimitedList}}
Conditions: {Chosen: ¤}
Mappings: {Table: {a: {a: ¤}, b: {a: ¶}}}
Outputs: {Out: {Value: ¤, Export: {Name: ¤}}}
"#;

/// The inside of a quoted string of the Serverless Framework.
pub(super) const SERVERLESS: &str = "¶
§
é
${self:§}
${self:§.§}
${self:}
${self:provider}
${sls:stage}
${aws:accountId}
${construct:§.queueArn}
${cf:§.§}
${file(§)}
${file(serverless.yml):§}
${self:é
¤¤
${self:¤}
${self:custom.¤, ¤}
${opt:§, '¤'}
${env:¤, null}
${param:¤,}
${ssm:/¤}
${strToBool(¤)}
${file(¤):¤}
\\\\¤
#{¤}";

pub(super) const HCL: &str = r#"¶
"§"
""
"é$${"
"/(é?)|§/"
"%[2]05d%s%%%v%é"
null
true
[]
{}
var.§
var.open
var.typed
local.a
local.b
each.value
count.index
module.§
§.§
§.§.arn
path.module
terraform.workspace
it
[¤, ¤]
{ § = ¤, (¤) = ¤ }
(¤)[¤]
(¤)[*].§
(¤).*.§[0]
(¤ ? ¤ : ¤)
(var.open ? ¤ : ¤)
(¤ == ¤ || !¤)
(¤ + ¤ * -¤)
(¤ / ¤ % ¤)
(¤ < ¤ && ¤)
"é${¤}-${~ ¤ ~} "
"%{ if ¤ }a%{ else }${¤}%{ endif }%{ for it in ¤ }${it}%{ endfor }"
[for it in ¤ : ¤ if ¤]
{ for key, it in ¤ : ¤ => ¤... }
ƒ(¤)
ƒ(¤)
ƒ([¤, ¤])
ƒ(¤, ¤)
ƒ(¤, ¤)
ƒ([¤, ¤], ¤)
ƒ(¤, ¤, ¤)
ƒ(¤, ¤, ¤)
ƒ([¤, ¤]...)
ƒ()"#;

/// What `ƒ` stands for.
pub(super) const HCL_FUNCTIONS: &str = "abs abspath alltrue anytrue basename can ceil chomp chunklist coalesce coalescelist \
    compact concat contains dirname distinct element endswith file fileexists fileset flatten floor format formatlist indent \
    index join jsondecode jsonencode keys length list lookup lower map max merge min one parseint pow range regex regexall \
    replace reverse sensitive setintersection setproduct setsubtract setunion signum slice sort split startswith strcontains \
    strrev substr sum templatefile templatestring title tobool tolist tomap tonumber toset tostring trim trimprefix trimspace \
    trimsuffix try values yamldecode zipmap";

/// Each variable of the function is evaluated.
pub(super) const HCL_BLOCKS: &str = r#"
variable "open" {}
variable "typed" {
  type    = map(object({ § = optional(set(number), ¤) }))
  default = ¤
}
locals {
  a = ¤
  b = ¤
}
resource "aws_lambda_function" "fuzzed" {
  for_each = { a = ¤ }
  environment {
    variables = { a = ¤, b = ¤, c = ¤, d = ¤, e = ¤, f = ¤, g = ¤, h = ¤, i = ¤, j = ¤, k = ¤, l = ¤, m = ¤, n = ¤, o = ¤, p = ¤ }
  }
}
"#;

/// Here `§` is a function, a workflow or a queue.
pub(super) const CONFIGURATION: &str = r#"max-attempts = ¶
exclude = ["{§", "!**/é"]
rates."§" = ¶
variables.Open = "é${"
rules.retry-multiplication = "off"
functions."§" = {source = ".", handler = "é."}
callers = [{name = "é", calls = "§", attempts = ¶, timeout-seconds = ¶}]
links = [{kind = "queue", from = "§", to = "§"}]
links = [{kind = "invoke", from = "§", to = "§"}]
links = [{kind = "event", from = "é", to = "§"}]
workers = [{name = "é", source = ".", handler = "app.handler", queue = "§", timeout-seconds = ¶}]"#;

pub(super) const BASELINE: &str = r#"{"version": 1, "findings": [
{"file": "template.yaml", "resource": "§", "rule": "retry-multiplication", "topic": "schedule Tick", "level": "warning", "measure": ¶, "count": ¶},
{"file": "../é", "resource": "", "rule": "", "topic": "", "level": "note", "measure": "unbounded", "count": 4294967295}]}"#;

pub(super) const COMMENTS: &str = "# ninefold: ignore retry-multiplication, unbounded-retries -- é
# ninefold: ignore missing-failure-destination --
#ninefold:é
# ninefold: ignore ,, -- § # ninefold: ignore §
# é {[\"'
#";
