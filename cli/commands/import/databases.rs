//! From ARC's database blocks to `database` steps.

use itertools::Itertools;
use switchyard_shared::plan::{Database, Step};

use super::{
    Import,
    blocks::timeout,
    source::{self, Switching},
};

impl Import {
    /// Aurora, DocumentDB or Neptune.
    pub(super) fn global_cluster(&mut self, block: source::GlobalCluster, step: Step) -> Vec<Step> {
        let all = block.database_cluster_arns.into_iter().chain(block.region_database_cluster_arns.into_values());
        let regions = &self.draft.plan.regions;
        let (arns, others): (Vec<_>, Vec<_>) = all.partition(|arn| regions.iter().any(|region| arn.is_in(region)));
        for arn in others {
            self.note(&step.name, format!("{arn} is outside the plan's Regions, and is left out."));
        }
        let always = block.behavior == Some(Switching::Failover);
        let allow_data_loss = always || block.ungraceful.is_some_and(|it| it.ungraceful == Some(Switching::Failover));
        if always {
            let change = "ARC fails over even in a graceful run, and may lose data. Switchyard's graceful run \
                switches over, which loses none and needs both Regions. Only an ungraceful run fails over.";
            self.note(&step.name, change);
            self.needs_ungraceful = true;
        }
        let change = match allow_data_loss {
            true => "An ungraceful run may lose the writes that are not yet replicated; `maximumLag` can limit that.",
            false => {
                "As in ARC it only switches over, so it fails while the other Region is down. \
                `allowDataLoss: true` lets an ungraceful run fail over."
            }
        };
        self.note(&step.name, change);
        // The name, if it is an ARN.
        let global_cluster = block.global_cluster_identifier.trim().rsplit(':').next().map(String::from);
        let timeout = timeout(block.timeout_minutes);
        let database = Database { global_cluster, arns, allow_data_loss, timeout, ..Database::default() };
        self.database(database, (block.cross_account_role, block.external_id), step)
    }

    pub(super) fn replica(&mut self, block: source::Replica, step: Step) -> Vec<Step> {
        let change = "ARC promotes the replica even in a graceful run, and may lose data. \
            Switchyard promotes it only in an ungraceful run; a graceful run stops at this step.";
        self.note(&step.name, change);
        self.needs_ungraceful = true;
        let (arns, timeout) = (block.db_instance_arn_map.into_values().collect_vec(), timeout(block.timeout_minutes));
        let database = Database { arns, allow_data_loss: true, timeout, ..Database::default() };
        self.database(database, (block.cross_account_role, block.external_id), step)
    }

    fn database(&mut self, database: Database, role: super::Role, step: Step) -> Vec<Step> {
        self.reach_all(&step.name, &database.arns, role);
        vec![Step { database: Some(database), ..step }]
    }
}
