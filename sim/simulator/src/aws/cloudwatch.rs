//! CloudWatch: the metrics of capacity, vCPU usage and replication lag. Alarms belong to the engine.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Reply, Request, ecs::Cluster, epoch};
use crate::{
    Kind,
    model::{Database, QUOTAS, Resource, Time, World},
};

const MOST_POINTS: u32 = 100_800;

pub fn get_metric_data(world: &mut World, request: &Request) -> Reply {
    request.batch("MetricDataQueries", 1..=500)?;
    let queries = request.items("MetricDataQueries");
    let window = match (request.params["StartTime"].as_f64(), request.params["EndTime"].as_f64()) {
        (Some(start), Some(end)) if start < end => (start, end),
        _ => return Err(request.invalid("The parameter StartTime must be less than parameter EndTime.")),
    };
    let mut series = Vec::new();
    for query in queries {
        let stat = &query["MetricStat"];
        let Some(period) = stat["Period"].as_i64().filter(|period| *period > 0) else {
            return Err(request.invalid("The fleet simulator needs a MetricStat with a Period in every query."));
        };
        let metric = Metric(&stat["Metric"]);
        let resource = measured(world, request, metric);
        let readings = match resource {
            Some(resource) => capacity(world, resource, metric.name() == "RunningTaskCount"),
            None if metric.namespace() == "AWS/Usage" => usage(world, request, metric).unwrap_or_default(),
            None => world.databases.iter().find_map(|it| lag(world, request, it, metric)).unwrap_or_default(),
        };
        let points = points(readings, stat["Stat"].as_str().unwrap_or_default(), window, period);
        series.push((query, resource.is_some_and(|resource| resource.spec.partial_metrics), points));
    }

    // A page may end inside a series. A series with no points counts as one item, so that it is reported.
    let places =
        series.iter().enumerate().flat_map(|(n, (.., points))| (0..points.len().max(1)).map(move |at| (n, at)));
    let mut page = Vec::new();
    let (_, next) = request.page(places, ("MaxDatapoints", MOST_POINTS, MOST_POINTS), |place| {
        page.push(place);
        Value::Null
    })?;
    let results = page.chunk_by(|a, b| a.0 == b.0).map(|places| {
        let (query, partial, points) = &series[places[0].0];
        let (times, values): (Vec<_>, Vec<_>) = places.iter().filter_map(|(_, at)| points.get(*at).copied()).unzip();
        let more = places[0].1 + places.len() < points.len();
        json!({
            "Id": query["Id"],
            "Label": query["MetricStat"]["Metric"]["MetricName"],
            "Timestamps": times,
            "Values": values,
            "StatusCode": if *partial || more { "PartialData" } else { "Complete" },
        })
    });
    Ok(json!({"MetricDataResults": results.collect::<Value>(), "NextToken": next, "Messages": []}))
}

#[derive(Clone, Copy)]
struct Metric<'a>(&'a Value);

impl<'a> Metric<'a> {
    fn namespace(self) -> &'a str {
        self.0["Namespace"].as_str().unwrap_or_default()
    }

    fn name(self) -> &'a str {
        self.0["MetricName"].as_str().unwrap_or_default()
    }

    /// The values of these dimensions, if the metric has exactly these.
    fn dimensions(self, names: &[&str]) -> Option<Vec<&'a str>> {
        let given = self.0["Dimensions"].as_array().filter(|given| given.len() == names.len())?;
        names.iter().map(|name| given.iter().find(|it| it["Name"] == *name)?["Value"].as_str()).collect()
    }
}

/// The resource behind a metric, if it publishes it.
fn measured<'a>(world: &'a World, request: &'a Request, metric: Metric<'a>) -> Option<&'a Resource> {
    match (metric.namespace(), metric.name()) {
        ("ECS/ContainerInsights", "RunningTaskCount" | "DesiredTaskCount") => {
            let names = metric.dimensions(&["ClusterName", "ServiceName"])?;
            Cluster::named(world, request, names[0]).filter(Cluster::has_insights)?.service(names[1])
        }
        ("AWS/AutoScaling", "GroupDesiredCapacity") => {
            let name = metric.dimensions(&["AutoScalingGroupName"])?[0];
            world.existing(Kind::Group, &request.scope).find(|group| group.spec.name == name && group.spec.metrics)
        }
        _ => None,
    }
}

fn capacity(world: &World, resource: &Resource, of_running: bool) -> Vec<(Time, f64)> {
    let count = |desired: u32, running| f64::from(if of_running { running } else { desired });
    let declared = resource
        .spec
        .history
        .iter()
        .map(|sample| (world.started - sample.ago.0, count(sample.desired.unwrap_or(sample.count), sample.count)));
    let seen = resource.history.iter().map(|point| (point.at, count(point.desired, point.running)));
    let past = declared.chain(seen).filter(|_| !resource.spec.partial_metrics);
    past.chain([(world.now, count(resource.spec.desired, resource.running()))]).collect()
}

/// Only the present value, as a point in this minute and in each of the five before.
fn usage(world: &World, request: &Request, metric: Metric) -> Option<Vec<(Time, f64)>> {
    let given = metric.dimensions(&["Service", "Class", "Type", "Resource"])?;
    let is_vcpus = metric.name() == "ResourceCount" && given[2..] == ["Resource", "vCPU"];
    let quota = QUOTAS.iter().find(|quota| is_vcpus && quota.usage == Some((given[0], given[1])))?;
    let used = world.published_usage(&request.scope, quota)?;
    Some((0..=5).map(|minutes| (world.now - TimeDelta::minutes(minutes), used)).collect())
}

/// None unless this is a metric under which the database publishes its lag.
fn lag(world: &World, request: &Request, database: &Database, metric: Metric) -> Option<Vec<(Time, f64)>> {
    let Database { spec, is_cluster, .. } = database;
    let (namespace, usual): (_, &[_]) = match database.engine() {
        _ if !is_cluster => ("AWS/RDS", &["ReplicaLag"]),
        "docdb" => ("AWS/DocDB", &["GlobalClusterReplicationLag"]),
        "neptune" => ("AWS/Neptune", &["GlobalDbProgressLag"]),
        _ => ("AWS/RDS", &["AuroraGlobalDBRPOLag", "AuroraGlobalDBReplicationLag", "AuroraGlobalDBProgressLag"]),
    };
    let name = metric.name();
    let published = spec.lag_metrics.as_ref().map_or(usual.contains(&name), |names| names.iter().any(|it| it == name));
    let identifier = if *is_cluster { "DBClusterIdentifier" } else { "DBInstanceIdentifier" };
    let is_its_own = if spec.lag_by_source_region || database.engine() == "neptune" {
        let source = world.source_of(database)?;
        metric.dimensions(&[identifier, "SourceRegion"])? == [&spec.name, &source.scope.region]
    } else {
        metric.dimensions(&[identifier])? == [&spec.name]
    };
    // Clusters publish milliseconds, and instances seconds.
    let unit = if *is_cluster { 1000.0 } else { 1.0 };
    (database.scope == request.scope && metric.namespace() == namespace && published && is_its_own)
        .then(|| database.lag_readings(world.now).into_iter().map(|(at, lag)| (at, lag * unit)).collect())
}

/// Each period's start and statistic, in no useful order.
fn points(readings: Vec<(Time, f64)>, statistic: &str, (start, end): (f64, f64), period: i64) -> Vec<(i64, f64)> {
    // Points are stamped with the start of their minute, and so is the window.
    let minute = |seconds: f64| seconds as i64 / 60 * 60;
    let mut periods = BTreeMap::<_, Vec<_>>::new();
    for (at, value) in readings {
        let at = minute(epoch(at));
        if at >= minute(start) && (at as f64) < end {
            periods.entry(at - (at - minute(start)) % period).or_default().push(value);
        }
    }
    let summary = |values: Vec<f64>| match statistic {
        "Minimum" => values.into_iter().fold(f64::MAX, f64::min),
        "Average" => values.iter().sum::<f64>() / values.len() as f64,
        _ => values.into_iter().fold(f64::MIN, f64::max),
    };
    let (even, odd): (Vec<_>, Vec<_>) = periods.into_iter().enumerate().partition(|(place, _)| place % 2 == 0);
    odd.into_iter().rev().chain(even).map(|(_, (at, values))| (at, summary(values))).collect_vec()
}
