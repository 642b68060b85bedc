//! DNS queries over UDP: to a zone's own name servers, and to a resolver for the addresses of aliases.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use futures::future::join_all;
use itertools::{Itertools, iproduct};
use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, RCODE, TYPE, rdata::RData};
use tokio::time::{sleep, timeout};

use super::{
    Answers, Network, Side, Target, Wiring,
    proof::{Destinations, destination},
    wiring::{ASKED_TYPES, IN, OUT},
};
use crate::{ids::dns_text, transport::Transport};

const PORT: u16 = 53;
const QUERY_TIME_LIMIT: Duration = Duration::from_secs(1);
/// A datagram may be lost, and one address stands for many servers.
const ROUNDS: u32 = 3;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(100);
/// In each round. One answer is one sample of a weighted record, so a small share shows only among many.
const SAMPLES: usize = 8;

/// Route 53 charges for each query.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    /// Every name server, several times, for every type.
    Thoroughly,
    /// One of them, once, for the types that were set up.
    AtAGlance,
}

/// Whom to ask, and how often.
#[derive(Clone, Copy)]
struct Rounds<'a> {
    servers: &'a [SocketAddr],
    count: u32,
}

/// The values of one type. None if there was no usable reply; a name that does not exist has no values.
async fn ask(
    transport: &dyn Transport,
    server: SocketAddr,
    name: &str,
    kind: &str,
    recursive: bool,
) -> Option<Vec<String>> {
    let kind = [TYPE::A, TYPE::AAAA, TYPE::CNAME, TYPE::TXT].into_iter().find(|it| format!("{it:?}") == kind)?;
    let mut query = Packet::new_query(fastrand::u16(..));
    // Unchecked, since the check refuses a wildcard's `*`.
    query.questions.push(Question::new(Name::new_unchecked(name), kind.into(), CLASS::IN.into(), false));
    if recursive {
        query.set_flags(PacketFlag::RECURSION_DESIRED);
    }
    let reply = timeout(QUERY_TIME_LIMIT, transport.udp(server, query.build_bytes_vec().ok()?)).await.ok()?.ok()?;
    let reply = Packet::parse(&reply).ok()?;
    // Some networks answer for any name server from a cache of their own, which proves nothing.
    let is_usable = reply.id() == query.id()
        && matches!(reply.rcode(), RCODE::NoError | RCODE::NameError)
        && (recursive || reply.has_flags(PacketFlag::AUTHORITATIVE_ANSWER));
    let value = |data: RData<'_>| match data {
        RData::A(it) => Some(Ipv4Addr::from(it.address).to_string()),
        RData::AAAA(it) => Some(Ipv6Addr::from(it.address).to_string()),
        RData::CNAME(it) => Some(dns_text(&it.0.to_string())),
        RData::TXT(it) => it.try_into().ok(),
        _ => None,
    };
    let records = reply.answers.into_iter().map(|record| record.rdata).filter(|data| data.type_code() == kind);
    is_usable.then(|| records.filter_map(value).collect())
}

/// Each server's usable replies.
async fn ask_each(
    transport: &dyn Transport,
    rounds: Rounds<'_>,
    name: &str,
    kind: &str,
    recursive: bool,
    samples: usize,
) -> Vec<(SocketAddr, Vec<String>)> {
    let replies = iproduct!(0..rounds.count, rounds.servers).map(async |(round, server)| {
        sleep(BETWEEN_ROUNDS * round).await;
        let mut replies = Vec::new();
        for _ in 0..samples {
            let Some(values) = ask(transport, *server, name, kind, recursive).await else { break };
            replies.push((*server, values));
        }
        replies
    });
    join_all(replies).await.concat()
}

impl Network {
    /// What a client would get. None if the resolver does not answer.
    pub async fn resolve(&self, transport: &dyn Transport, name: &str, kind: &str) -> Option<Vec<String>> {
        let own = || {
            let (settings, _) = resolv_conf::Config::parse_with_errors(&std::fs::read("/etc/resolv.conf").ok()?);
            Some(SocketAddr::new(settings.nameservers.first()?.into(), PORT))
        };
        let replies =
            ask_each(transport, Rounds { servers: &[self.resolver.or_else(own)?], count: ROUNDS }, name, kind, true, 1)
                .await;
        (!replies.is_empty()).then(|| replies.into_iter().flat_map(|(_, values)| values).unique().collect())
    }

    /// Name servers listen on the port that the resolver does.
    pub async fn address_of(&self, transport: &dyn Transport, name_server: &str) -> Option<SocketAddr> {
        let address = self.resolve(transport, &dns_text(name_server), "A").await?.into_iter().min()?;
        Some(SocketAddr::new(address.parse().ok()?, self.resolver.map_or(PORT, |resolver| resolver.port())))
    }
}

impl Wiring {
    pub async fn ask(&self, transport: &dyn Transport) -> Answers {
        self.ask_as(transport, Asking::Thoroughly).await
    }

    pub async fn ask_as(&self, transport: &dyn Transport, asking: Asking) -> Answers {
        if self.is_private() {
            return Answers::default();
        }
        let some = fastrand::choose_multiple(self.name_servers.iter().copied(), 1);
        let rounds = match asking {
            Asking::Thoroughly => Rounds { servers: &self.name_servers, count: ROUNDS },
            Asking::AtAGlance => Rounds { servers: &some, count: 1 },
        };
        let is_wired = |kind: &str| self.sides.values().any(|side| side.targets.contains_key(kind));
        let kinds = ASKED_TYPES.into_iter().filter(|kind| asking == Asking::Thoroughly || is_wired(kind)).collect_vec();
        let witnesses = join_all(self.sides.iter().map(async |(region, side)| {
            let replies = ask_each(transport, rounds, &side.witness, "TXT", false, 1).await;
            let values = replies.iter().flat_map(|(_, values)| values);
            let said = values.filter(|value| [IN, OUT].contains(&value.as_str())).map(|value| value == IN).collect();
            (answering(&replies), (region.clone(), said))
        }));
        let (witnesses, records) =
            futures::join!(witnesses, join_all(kinds.iter().map(|kind| self.ask_for(transport, rounds, kind))));
        let servers = witnesses.iter().map(|it| it.0).chain(records.iter().map(|it| it.0)).min().unwrap_or(0);
        let records = kinds.into_iter().zip(records).map(|(kind, (_, it))| (kind.to_owned(), it));
        Answers {
            servers,
            witnesses: witnesses.into_iter().map(|(_, witness)| witness).collect(),
            records: records.filter(|(_, it)| !it.seen.is_empty() || !it.recognizable.is_empty()).collect(),
        }
    }

    /// How many name servers answered, and where their answers lead.
    async fn ask_for(&self, transport: &dyn Transport, rounds: Rounds<'_>, kind: &str) -> (usize, Destinations) {
        let is_sampled = self.primary.is_none() && self.sides.values().any(|side| side.targets.contains_key(kind));
        let samples = if is_sampled { SAMPLES } else { 1 };
        let known = join_all(self.sides.values().map(|side| self.values_of(transport, side, kind)));
        let (replies, known) = futures::join!(ask_each(transport, rounds, &self.name, kind, false, samples), known);
        let are_distinct = known.iter().flat_map(|(values, _)| values).all_unique();
        let recognizable = self.sides.keys().zip(&known).filter(|(_, (values, all))| *all && !values.is_empty());
        let recognizable = recognizable.filter(|_| are_distinct).map(|(region, _)| region.clone()).collect();
        let values: BTreeMap<_, _> = self.sides.keys().zip(known.into_iter().map(|(values, _)| values)).collect();
        let answers = replies.iter().map(|(_, answer)| answer).filter(|answer| !answer.is_empty());
        let seen: BTreeSet<_> = answers.map(|answer| destination(answer, &values)).collect();
        (answering(&replies), Destinations { seen, recognizable })
    }

    /// What a Region's record would answer, and whether its answers can be expected to be among these.
    async fn values_of(&self, transport: &dyn Transport, side: &Side, kind: &str) -> (Vec<String>, bool) {
        // A record that was added later most likely has the same alias target as the rest.
        let alias = || side.targets.values().find(|it| kind != "CNAME" && matches!(it, Target::Alias(_)));
        match side.targets.get(kind).or_else(alias) {
            Some(Target::Values(values)) => (values.clone(), true),
            // Other targets, such as CloudFront or another record, give each asker different addresses.
            Some(Target::Alias(name)) if name.contains(".elb.") => {
                (self.network.resolve(transport, name, kind).await.unwrap_or_default(), side.targets.contains_key(kind))
            }
            _ => (Vec::new(), false),
        }
    }
}

fn answering(replies: &[(SocketAddr, Vec<String>)]) -> usize {
    replies.iter().map(|(server, _)| server).unique().count()
}
