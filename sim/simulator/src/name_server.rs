//! DNS over UDP: the hosted zones' four name servers, and a resolver that answers as a client's would.

use std::{io, net::Ipv4Addr, sync::Arc};

use simple_dns::{
    CLASS, Name, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord,
    rdata::{CNAME, RData, TXT},
};
use tokio::net::UdpSocket;

use crate::{
    http::Server,
    model::{DnsAnswer, NAME_SERVERS, World, dns_name, name_server},
};

#[derive(Clone, Copy)]
pub enum Role {
    /// Counted from 0.
    NameServer(u32),
    Resolver,
}

impl Role {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Resolver].into_iter().chain((0..NAME_SERVERS).map(Self::NameServer))
    }

    /// Each has a loopback address of its own, and all have the same port.
    pub fn address(self) -> Ipv4Addr {
        match self {
            Self::Resolver => Ipv4Addr::LOCALHOST,
            Self::NameServer(number) => Ipv4Addr::new(127, 0, 0, 2 + number as u8),
        }
    }
}

/// A socket for each role, the resolver's first.
pub async fn bind() -> io::Result<Vec<(UdpSocket, Role)>> {
    let mut sockets = Vec::new();
    let mut port = 0;
    for role in Role::all() {
        let socket = UdpSocket::bind((role.address(), port)).await?;
        port = socket.local_addr()?.port();
        sockets.push((socket, role));
    }
    Ok(sockets)
}

pub async fn serve(server: Arc<Server>, socket: UdpSocket, role: Role) {
    let mut buffer = [0; 4096];
    loop {
        let received = tokio::select! {
            received = socket.recv_from(&mut buffer) => received,
            () = server.closed() => return,
        };
        let Ok((length, client)) = received else { continue };
        let reply = respond(&mut server.dispatcher().world, role, &buffer[..length]);
        if let Some(reply) = reply {
            // A client that has gone needs no answer.
            let _ = socket.send_to(&reply, client).await;
        }
    }
}

/// None for a query that gets no answer.
pub fn respond(world: &mut World, role: Role, query: &[u8]) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?;
    let name = dns_name(&question.qname.to_string());
    let r#type = if let QTYPE::TYPE(it) = question.qtype { format!("{it:?}") } else { String::new() };
    world.dns_queries += 1;

    let mut reply = Packet::new_reply(query.id());
    reply.questions.push(question.clone());
    let answer = match (role, world.zone_of(&name)) {
        (Role::NameServer(number), Some(zone)) => {
            if (NAME_SERVERS - number) as usize <= zone.spec.silent_name_servers {
                return None;
            }
            reply.set_flags(PacketFlag::AUTHORITATIVE_ANSWER);
            world.dns_answer(zone, number, &name, &r#type).ok_or(RCODE::NameError)
        }
        (Role::NameServer(_), None) => Err(RCODE::Refused),
        (Role::Resolver, zone) => {
            reply.set_flags(PacketFlag::RECURSION_AVAILABLE);
            let own =
                zone.filter(|zone| zone.spec.delegated).and_then(|zone| world.dns_answer(zone, 0, &name, &r#type));
            let balancer = world.balancer_named(&name).map(|_| world.addresses_of(&name, &r#type));
            let server = (0..NAME_SERVERS).find(|number| name_server(*number) == name.trim_end_matches('.'));
            let server = server.map(|number| vec![Role::NameServer(number).address().to_string()]);
            own.or(balancer.or(server).map(|values| DnsAnswer { r#type, ttl: 60, values })).ok_or(RCODE::NameError)
        }
    };
    match &answer {
        Ok(DnsAnswer { r#type, ttl, values }) => {
            let record = |data| ResourceRecord::new(question.qname.clone(), CLASS::IN, *ttl, data);
            reply.answers.extend(values.iter().filter_map(|value| record_data(r#type, value)).map(record));
        }
        Err(code) => *reply.rcode_mut() = *code,
    }
    reply.build_bytes_vec_compressed().ok()
}

fn record_data<'a>(r#type: &str, value: &'a str) -> Option<RData<'a>> {
    Some(match r#type {
        "A" => RData::A(value.parse::<Ipv4Addr>().ok()?.into()),
        "AAAA" => RData::AAAA(value.parse::<std::net::Ipv6Addr>().ok()?.into()),
        "CNAME" => RData::CNAME(CNAME(Name::new(value).ok()?)),
        // Each quoted part is one string.
        "TXT" => RData::TXT(value.split('"').skip(1).step_by(2).try_fold(TXT::new(), TXT::with_string).ok()?),
        _ => return None,
    })
}
