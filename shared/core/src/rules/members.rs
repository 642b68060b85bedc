//! Which of a target group's healthy entries are a resource's own members, and where those run.

use std::{collections::BTreeSet, net::IpAddr};

use itertools::Itertools;

use crate::{
    fleet::{Member, Pool, Target},
    ids::ZoneName,
};

/// Some of a target group's entries, ready to be looked up by member.
#[derive(Default)]
pub struct Entries<'a> {
    addresses: BTreeSet<IpAddr>,
    address_ports: BTreeSet<(IpAddr, u16)>,
    instances: BTreeSet<&'a str>,
    sockets: BTreeSet<(&'a str, u16)>,
}

impl<'a> Entries<'a> {
    pub fn of(targets: impl Iterator<Item = &'a Target>) -> Self {
        let mut entries = Self::default();
        for target in targets {
            // Parsed, because one IPv6 address has many spellings.
            let address = target.id.parse::<IpAddr>().ok();
            entries.addresses.extend(address);
            entries.address_ports.extend(address.zip(target.port));
            entries.instances.insert(&target.id);
            entries.sockets.extend(target.port.map(|port| (target.id.as_str(), port)));
        }
        entries
    }

    pub fn include(&self, member: &Member, pool: &Pool) -> bool {
        if !member.addresses.is_empty() {
            return member.addresses.iter().any(|address| match pool.container {
                Some((_, port)) => self.address_ports.contains(&(*address, port)),
                None => self.addresses.contains(address),
            });
        }
        let Some(instance) = member.instance.as_deref() else { return false };
        let Some((container, port)) = &pool.container else { return self.instances.contains(instance) };
        // In host mode the agent reports no bindings, and the host's port is the container's.
        if member.bindings.is_empty() {
            return self.sockets.contains(&(instance, *port));
        }
        let mut mapped = member.bindings.iter().filter(|b| b.container == *container && b.container_port == *port);
        mapped.any(|binding| self.sockets.contains(&(instance, binding.host_port)))
    }
}

pub fn units<'a>(members: impl IntoIterator<Item = &'a Member>) -> u32 {
    members.into_iter().map(|member| member.weight).sum()
}

/// The zone that several members are all in. Where one member runs says nothing of where others could.
pub fn only_zone(members: &[Member]) -> Option<&ZoneName> {
    members.iter().map(|member| member.zone.as_ref()).all_equal_value().ok()?.filter(|_| members.len() > 1)
}
