//! RDS, whose API also serves DocumentDB and Neptune.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};

use super::{Clients, answered, signed::Service};
use crate::{
    error::Result,
    ids::{Arn, Time},
};

const RDS: Service = Service { id: "RDS", name: "rds" };
const VERSION: &str = "2014-10-31";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct GlobalCluster {
    pub status: String,
    #[serde(rename = "GlobalClusterMembers", default, deserialize_with = "list")]
    pub members: Vec<GlobalMember>,
    /// At rest AWS leaves it out, or sends it empty.
    #[serde(default)]
    pub failover_state: FailoverState,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct GlobalMember {
    #[serde(rename = "DBClusterArn")]
    pub arn: Arn,
    pub is_writer: bool,
    /// `connected` or `pending-resync`. Neptune has none.
    pub synchronization_status: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct FailoverState {
    /// `pending`, `switching-over`, `failing-over` or `cancelling`.
    pub status: String,
    pub to_db_cluster_arn: String,
    pub is_data_loss_allowed: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DbCluster {
    pub status: String,
    pub engine_version: String,
    #[serde(rename = "DBClusterMembers", default, deserialize_with = "list")]
    pub instances: Vec<ClusterInstance>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ClusterInstance {
    #[serde(rename = "DBInstanceIdentifier")]
    pub name: String,
    pub is_cluster_writer: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DbInstance {
    /// Unlike its ARN, this is new when an instance is made again.
    pub dbi_resource_id: String,
    /// Missing while it is being created.
    #[serde(default)]
    pub instance_create_time: Option<Time>,
    #[serde(rename = "DBInstanceStatus")]
    pub status: String,
    #[serde(default)]
    pub backup_retention_period: u32,
    /// What it replicates, as an ARN or a name. Empty if it is no replica.
    #[serde(rename = "ReadReplicaSourceDBInstanceIdentifier", default)]
    pub source: String,
    #[serde(default, deserialize_with = "list")]
    pub status_infos: Vec<StatusInfo>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct StatusInfo {
    pub status_type: String,
    pub status: String,
}

#[derive(Deserialize)]
struct Response<T> {
    #[serde(rename = "DescribeGlobalClustersResult")]
    #[serde(alias = "DescribeDBClustersResult", alias = "DescribeDBInstancesResult")]
    result: Described<T>,
}

#[derive(Deserialize)]
struct Described<T> {
    #[serde(rename = "GlobalClusters", alias = "DBClusters", alias = "DBInstances")]
    found: Option<List<T>>,
}

/// Each list has its own name for its items.
#[derive(Deserialize)]
struct List<T> {
    #[serde(rename = "$value", default = "Vec::new")]
    items: Vec<T>,
}

fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    List::deserialize(from).map(|list| list.items)
}

impl Clients {
    pub async fn global_cluster(&self, name: &str) -> Result<GlobalCluster> {
        self.describe_database("rds:DescribeGlobalClusters", "GlobalClusterIdentifier", name).await
    }

    pub async fn db_cluster(&self, name: &str) -> Result<DbCluster> {
        self.describe_database("rds:DescribeDBClusters", "DBClusterIdentifier", name).await
    }

    pub async fn db_instance(&self, name: &str) -> Result<DbInstance> {
        self.describe_database("rds:DescribeDBInstances", "DBInstanceIdentifier", name).await
    }

    async fn describe_database<T: DeserializeOwned>(&self, action: &'static str, key: &str, name: &str) -> Result<T> {
        let request = RDS.query(action.trim_start_matches("rds:"), VERSION, &[(key, name)]);
        let read = async || {
            let reply: Response<T> = self.call(action, || async { self.send(&request).await?.xml() }).await?;
            Ok(reply.result.found.and_then(|mut list| list.items.pop()))
        };
        answered(action, read).await.map_err(|error| error.during(name))
    }

    /// Sent once, as none of RDS's writes takes a token that would make a repeat safe.
    pub(crate) async fn rds_write(&self, action: &str, parameters: &[(&str, &str)]) -> Result<()> {
        self.send(&RDS.query(action, VERSION, parameters)).await.map(drop)
    }
}
