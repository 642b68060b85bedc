//! The circumstances of a test, from a few words.

use chrono::TimeDelta;
use serde_json::json;

use crate::{
    aws::rds::{ClusterMember, DbCluster, DbInstance, FailoverState, GlobalCluster, GlobalMember, StatusInfo},
    error::Error,
    ids::{Arn, Span, Time},
    input::Mode,
    plan::{Database, Plan},
    switch::{
        Decision, Intent, Reply, Situation, Switch,
        database::{
            Case, Lag, SeenDatabase, Write, cluster,
            endpoint::{Endpoint, Leads},
            replica,
        },
    },
};

pub const NOW: Time = Time::from_timestamp(1_800_000_000, 0).unwrap();

pub fn ago(seconds: i64) -> Time {
    NOW - TimeDelta::seconds(seconds)
}

/// A run in us-west-2, which `words` changes from a graceful one over a healthy standby with a lag of 800 ms.
pub struct Given {
    pub words: Vec<&'static str>,
    pub step: Database,
    pub at: Situation,
}

impl Given {
    pub fn new(kind: &str, words: &'static str) -> Self {
        let words: Vec<_> = words.split(' ').collect();
        let arns = [("us-east-1", "east"), ("us-west-2", "west")];
        let step = Database {
            global_cluster: (kind == "cluster").then(|| "orders".into()),
            arns: arns
                .map(|(region, name)| format!("arn:aws:rds:{region}:111122223333:{kind}:{name}").parse().unwrap())
                .into(),
            allow_data_loss: !words.contains(&"no-consent"),
            maximum_lag: words.contains(&"limit").then_some(Span(5)),
            ..Database::default()
        };
        let plan: Plan =
            serde_json::from_value(json!({"name": "shop", "regions": ["us-east-1", "us-west-2"]})).unwrap();
        let deployment = "arn:aws:states:us-west-2:111122223333:stateMachine:switchyard".parse().unwrap();
        let mut at = Situation::without_run(&plan, &deployment, NOW).unwrap();
        (at.run.dry, at.origin.dry) = (false, false);
        at.input.mode = words.contains(&"ungraceful").then_some(Mode::Ungraceful);
        at.step = "db".into();
        at.began = ago(if words.contains(&"late") { 600 } else { 0 });
        at.input.accept_lag = words.contains(&"accept");
        Self { words, step, at }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn pick<T>(&self, word: &str, with: T, without: T) -> T {
        if self.has(word) { with } else { without }
    }

    /// From a word such as `is=backing-up`.
    fn value(&self, key: &str, usual: &'static str) -> &'static str {
        self.words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('=')).unwrap_or(usual)
    }

    pub fn case(&self) -> Case<'_> {
        Case::new(&self.step, &[], &self.at).unwrap()
    }

    pub fn east(&self) -> Arn {
        self.step.arns[0].clone()
    }

    fn lag(&self) -> Lag {
        self.pick("no-lag", Lag::not_read(), Lag::Known { millis: self.pick("slow", 5001, 800), at: ago(40) })
    }

    /// Words such as `switchover:lost:31`: the write, its reply and its age. `earlier` makes them another recovery's,
    /// and `other-plan` another plan's.
    pub fn sent(&self) -> Vec<Intent<Write>> {
        let intent = |word: &&str| {
            let [write, reply, age] = word.split(':').collect::<Vec<_>>()[..] else { return None };
            let write = match write {
                "switchover" => Write::Switchover { writer: self.east() },
                "failover" => Write::Failover,
                "cancel" => Write::Cancel { writer: self.east() },
                _ => Write::Promote { resource_id: "db-1".into(), backup_retention: 7 },
            };
            let reply = match reply {
                "lost" => Reply::Unanswered,
                "taken" => Reply::Taken,
                _ => Reply::Refused(cluster::GLOBAL_CLUSTER_BUSY.into()),
            };
            let (mut run, at) = (self.at.run.clone(), ago(age.parse().unwrap()));
            run.started = self.pick("earlier", ago(9000), run.started);
            let plan = Some(self.pick("other-plan", "other", "shop").into());
            Some(Intent {
                write,
                changes: Vec::new(),
                origin: run.clone(),
                run,
                plan,
                at,
                reply,
                has_shown: self.has("shown"),
            })
        };
        self.words.iter().filter_map(intent).collect()
    }

    pub fn global(&self, west_writes: bool) -> GlobalCluster {
        let member = |arn: &Arn| GlobalMember {
            arn: arn.clone(),
            is_writer: (*arn != self.east()) == west_writes,
            synchronization_status: Some(self.pick("resync", "pending-resync", "connected").into()),
        };
        let status = ["switching", "failing", "cancelling"].into_iter().find(|word| self.has(word)).unwrap_or_default();
        let is_listed = |arn: &&Arn| !self.has(if **arn == self.east() { "east-detached" } else { "detached" });
        GlobalCluster {
            engine: self.value("engine", "aurora-mysql").into(),
            endpoint: None,
            status: self.pick("status-only", "switching-over", "available").into(),
            members: self.step.arns.iter().filter(is_listed).map(member).collect(),
            failover_state: FailoverState {
                status: status.into(),
                to_db_cluster_arn: self.step.arns[self.pick("away", 0, 1)].to_string(),
                is_data_loss_allowed: Some(self.has("failing")),
            },
        }
    }

    pub fn cluster(&self) -> cluster::SeenCluster {
        let is_writer = self.has("writer");
        let statuses = self.value("instances", self.pick("rebooting", "rebooting", "available")).split(',');
        let instance = |(number, status): (u32, &str)| DbInstance {
            name: format!("west-{number}"),
            status: status.into(),
            ..DbInstance::default()
        };
        let instances: Vec<_> = (1..).zip(statuses).map(instance).filter(|_| !self.has("headless")).collect();
        let member = |it: &DbInstance| ClusterMember {
            name: it.name.clone(),
            is_cluster_writer: is_writer && it.name == "west-1",
            promotion_tier: None,
        };
        let cluster = |version: &str| DbCluster {
            status: self.value("is", self.pick("modifying", "modifying", "available")).into(),
            engine_version: version.into(),
            members: instances.iter().map(member).collect(),
            instances: instances.clone(),
            ..DbCluster::default()
        };
        let leads = self.pick("unmoved", Leads::Elsewhere, self.pick("unresolved", Leads::Unknown, Leads::Here));
        let mut seen = cluster::SeenCluster {
            global: self.global(is_writer),
            cluster: cluster("16.4"),
            peer: None,
            lag: self.lag(),
            endpoint: is_writer.then(|| Endpoint { name: "orders.global".into(), leads }),
            is_rejoining: self.has("rejoining"),
            sizes: None,
        };
        let answer = (self.global(is_writer != self.has("disagree")), cluster(self.pick("newer", "16.6", "16.4")));
        let busy = Error { code: Some("Throttling".into()), ..Error::transient("slow down") };
        let answer = self.pick("busy", Err(busy), Ok(answer));
        let answer = self.pick("forbidden", Err(crate::error::ErrorName::AwsError.because("AccessDenied")), answer);
        let answer = self.pick("silent", Err(Error::transient("no answer")), answer);
        seen.peer = seen.peer_to_ask(&Case::new(&self.step, &self.sent(), &self.at).unwrap()).map(|_| answer);
        seen
    }

    pub fn replica(&self) -> replica::SeenReplica {
        let replication = self.pick("terminated", "terminated", self.pick("error", "error", "replicating"));
        let instance = DbInstance {
            dbi_resource_id: self.pick("remade", "db-2", "db-1").into(),
            status: self.value("is", self.pick("modifying", "modifying", "available")).into(),
            instance_create_time: Some(ago(self.pick("old-partner", 7200, 30))),
            backup_retention_period: 7,
            source: self.pick("alone", String::new(), self.pick("stranger", "other".into(), self.east().to_string())),
            status_infos: vec![StatusInfo { status_type: "read replication".into(), status: replication.into() }],
            ..DbInstance::default()
        };
        let source = self.pick("followed", self.step.arns[1].to_string(), String::new());
        let peer =
            self.pick("silent", Err(Error::transient("no answer")), Ok(DbInstance { source, ..instance.clone() }));
        let may_lose_data = self.has("ungraceful") && !self.has("no-consent");
        replica::SeenReplica {
            peer: self.has("alone").then_some(peer),
            instance,
            lag: self.lag(),
            may_lose_data,
            sizes: None,
        }
    }

    pub fn decide(&self) -> Decision<Write> {
        let seen = match self.step.global_cluster {
            Some(_) => SeenDatabase::Cluster(self.cluster().into()),
            None => SeenDatabase::Replica(self.replica().into()),
        };
        self.step.decide(&seen, &self.sent(), &self.at)
    }
}
