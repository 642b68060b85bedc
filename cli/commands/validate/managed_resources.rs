//! The shortest `ManagedResources` value that lets a stack run a plan, without granting more than it must.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::ids::{Arn, HostedZoneId, Kind};

/// The room for a value, where each pattern also costs its quotes and comma. A template parameter holds 4,096 bytes;
/// so do a function's variables, of which this is one; a role's 10,240 characters hold it twice, beside its
/// other grants; and the 6,144 of the administrators' policy hold it once.
const ROOM: usize = 2800;

/// For a plan that writes to nothing in an account, since a policy cannot have an empty list.
const NOTHING: &str = "arn:*:iam::000000000000:role/nothing";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Managed {
    pub managed_resources: String,
    /// The patterns that reach further than they would have, had there been room.
    pub widened: Vec<String>,
}

impl Managed {
    /// No function writes to `zones`. They are for the operator's policy, which takes the same value.
    pub fn covering<'a>(arns: impl IntoIterator<Item = &'a Arn>, zones: &[&HostedZoneId]) -> Self {
        let exact = arns.into_iter().map(Pattern::of).chain(zones.iter().copied().map(Pattern::of_zone)).sorted();
        let mut patterns = join(exact, Pattern::belongs_with);
        let narrow = patterns.clone();
        while cost(&patterns) > ROOM {
            // The kind that takes most room gives way, a little at a time: first the names that are most alike.
            let by_kind = patterns.chunk_by(|a, b| a.kind == b.kind).filter(|same| same.len() > 1);
            let Some(dearest) = by_kind.max_by_key(|same| cost(same)) else { break };
            let kind = dearest[0].kind;
            let most = dearest.iter().tuple_windows().map(|(a, b)| a.likeness(b)).max();
            patterns = join(patterns, |a, b| a.kind == kind && b.kind == kind && Some(a.likeness(b)) >= most);
        }
        let widened = patterns.iter().filter(|pattern| !narrow.contains(pattern)).map(Pattern::to_string).collect();
        let managed_resources = if patterns.is_empty() { NOTHING.into() } else { patterns.iter().join(",") };
        Self { managed_resources, widened }
    }
}

fn cost(patterns: &[Pattern]) -> usize {
    patterns.iter().map(|pattern| pattern.to_string().len() + r#""","#.len()).sum()
}

fn join(sorted: impl IntoIterator<Item = Pattern>, alike: impl Fn(&Pattern, &Pattern) -> bool) -> Vec<Pattern> {
    let mut joined = Vec::new();
    for pattern in sorted {
        match joined.last_mut() {
            Some(last) if alike(last, &pattern) => *last = last.with(&pattern),
            _ => joined.push(pattern),
        }
    }
    joined
}

/// Its fields are in the order that puts the most alike side by side.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    /// None for a hosted zone.
    kind: Option<Kind>,
    account: String,
    /// The ARN's last part.
    resource: String,
    /// Anything may follow `resource`.
    open: bool,
    region: String,
    partition: String,
    service: String,
}

impl Pattern {
    fn of(arn: &Arn) -> Self {
        let identity = arn.identity();
        let [_, partition, service, region, account, resource] =
            identity.splitn(6, ':').map(String::from).collect_array().expect("an ARN has six parts");
        // `?` stands for each character that would split the list, act as a wildcard, or trouble IAM or a shell.
        let harmless = |c: char| if c.is_ascii_alphanumeric() || "-_.:/+@".contains(c) { c } else { '?' };
        let resource = resource.chars().map(harmless).collect::<String>();
        let resource = resource.replacen("autoScalingGroup:?:", "autoScalingGroup:*:", 1);
        Self { kind: Some(arn.kind()), account, resource, open: false, region, partition, service }
    }

    fn of_zone(id: &HostedZoneId) -> Self {
        let [partition, service, region, account] = ["*", "route53", "", ""].map(String::from);
        Self { kind: None, account, resource: format!("hostedzone/{id}"), open: false, region, partition, service }
    }

    /// The same resource in the other Region, or another service of its cluster.
    fn belongs_with(&self, other: &Self) -> bool {
        let same_cluster = self.kind == Some(Kind::Service) && self.shared(other).matches('/').count() == 2;
        self.account == other.account && (self.resource == other.resource || same_cluster)
    }

    fn likeness(&self, other: &Self) -> (bool, usize) {
        (self.account == other.account, self.shared(other).len())
    }

    fn shared(&self, other: &Self) -> &str {
        &self.resource[..self.resource.bytes().zip(other.resource.bytes()).take_while(|(a, b)| a == b).count()]
    }

    /// The narrowest pattern that covers both.
    fn with(&self, other: &Self) -> Self {
        let either = |a: &str, b: &str| if a == b { a } else { "*" }.to_owned();
        Self {
            kind: self.kind,
            account: either(&self.account, &other.account),
            resource: self.shared(other).into(),
            open: self.open || other.open || self.resource != other.resource,
            region: either(&self.region, &other.region),
            partition: either(&self.partition, &other.partition),
            service: self.service.clone(),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { partition, service, region, account, resource, .. } = self;
        write!(f, "arn:{partition}:{service}:{region}:{account}:{resource}{}", if self.open { "*" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;
    use wildmatch::WildMatch;

    use super::*;

    fn both(service: &str, resource: &str) -> [Arn; 2] {
        ["us-east-1", "us-west-2"]
            .map(|region| format!("arn:aws:{service}:{region}:111122223333:{resource}").parse().unwrap())
    }

    fn group(name: &str) -> [Arn; 2] {
        both(
            "autoscaling",
            &format!("autoScalingGroup:a1b2c3d4-5678-40ab-8def-000001000001:autoScalingGroupName/{name}"),
        )
    }

    #[test]
    fn only_regions_uuids_and_the_services_of_one_cluster_are_joined() {
        let arns = [
            both("ecs", "service/shop/web-api"),
            both("ecs", "service/shop/web-ui"),
            both("ecs", "service/shop2/mailer"),
            both("lambda", "function:move:$LATEST"),
            both("lambda", "function:move-back"),
            group("blue, green *"),
            group("blue"),
        ];
        let lone: Arn = "arn:aws:elasticloadbalancing:us-west-2:111122223333:loadbalancer/app/a/1".parse().unwrap();
        let managed = Managed::covering(arns.iter().flatten().chain([&lone]), &[]);
        let expected = [
            "arn:aws:ecs:*:111122223333:service/shop/web-*",
            "arn:aws:ecs:*:111122223333:service/shop2/mailer",
            "arn:aws:autoscaling:*:111122223333:autoScalingGroup:*:autoScalingGroupName/blue",
            "arn:aws:autoscaling:*:111122223333:autoScalingGroup:*:autoScalingGroupName/blue??green??",
            lone.as_str(),
            "arn:aws:lambda:*:111122223333:function:move-back",
            "arn:aws:lambda:*:111122223333:function:move:?LATEST",
        ];
        assert_eq!((managed.managed_resources, managed.widened), (expected.join(","), vec![]));
    }

    #[test]
    fn only_the_kind_that_does_not_fit_is_widened() {
        let groups = (0..400).flat_map(|n| group(&format!("{}-{n:03}", ["batch", "web"][n % 2])));
        let arns =
            groups.chain(both("lambda", "function:move-a")).chain(both("lambda", "function:move-b")).collect_vec();
        let Managed { managed_resources, widened } = Managed::covering(&arns, &[]);
        assert!(managed_resources.ends_with("function:move-a,arn:aws:lambda:*:111122223333:function:move-b"));
        assert!(widened.len() > 1 && widened.iter().all(|it| it.contains("Name/batch-") || it.contains("Name/web-")));
    }

    #[test]
    fn any_value_fits_and_covers_its_plan() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut arn = || {
                let [cluster, name] =
                    [(); 2].map(|()| (0..random.usize(1..9)).map(|_| random.char('a'..='c')).join(""));
                match random.u8(..4) {
                    0 => both("ecs", &format!("service/{cluster}/{name}")).to_vec(),
                    1 => group(&format!("{cluster}, é{name}")).to_vec(),
                    2 => both("lambda", &format!("function:{name}"))[..1].to_vec(),
                    _ => vec![format!("arn:aws:iam::{:012}:role/{name}", random.u8(..)).parse().unwrap()],
                }
            };
            let arns = (0..=seed * 15).flat_map(|_| arn()).collect_vec();
            let value = Managed::covering(&arns, &[]).managed_resources;
            let patterns = value.split(',').map(WildMatch::new).collect_vec();
            assert!(value.len() + 2 * patterns.len() < ROOM && !value.contains(' '), "seed {seed}: {value}");
            for arn in &arns {
                assert!(patterns.iter().any(|pattern| pattern.matches(arn.as_str())), "seed {seed}: {arn}");
            }
        }
    }

    #[test]
    fn the_longest_value_fits_every_role() {
        // What an ARN that the template refers to may grow by.
        const REFERENCE: usize = 140;
        for template in [include_str!("../../../infra/template.yaml"), include_str!("../../../infra/member-role.yaml")]
        {
            let template = template.replace("!Ref ManagedResources", "MANAGED");
            let template: Value = serde_saphyr::from_str(&template).unwrap();
            for (name, resource) in template["Resources"].as_object().unwrap() {
                let policies = resource["Properties"]["Policies"].to_string();
                let references = policies.matches(".Arn").count() + policies.matches("${AWS::StackName}").count() + 1;
                let size = policies.len() + references * REFERENCE + policies.matches("MANAGED").count() * ROOM;
                assert!(size <= 10_240, "{name} may reach {size} characters");
            }
        }
    }

    #[test]
    fn the_longest_value_fits_every_operators_policy() {
        let template = include_str!("../../../infra/operator-policy.yaml")
            .replace("!Ref ManagedResources", &"m".repeat(ROOM))
            .replace("!Ref Stack", "'${Stack}'")
            .replace("${Stack}", &"s".repeat(44))
            .replace("${AWS::AccountId}", "111122223333")
            .replace("${AWS::Partition}", "aws-us-gov");
        let template: Value = serde_saphyr::from_str(&template).unwrap();
        for (name, resource) in template["Resources"].as_object().unwrap() {
            let size = resource["Properties"]["PolicyDocument"].to_string().len();
            assert!((1000..=6144).contains(&size), "{name} may reach {size} characters");
        }
    }
}
