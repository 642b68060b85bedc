//! Lets hours pass for holds and locks, by moving the times in their records back.

use anyhow::Result;
use chrono::TimeDelta;
use switchyard_shared::{
    ids::Time,
    rules::{failovers::Moves, journal::Entry, lock::Lock},
    table::{Peer, Record, Table},
};

use crate::world::World;

pub async fn elapse(world: &World, time: TimeDelta) -> Result<()> {
    for region in world.regions() {
        let table = world.table(region)?;
        move_back(&table, time, of_entry).await?;
        move_back(&table, time, of_lock).await?;
        move_back(&table, time, of_peer).await?;
    }
    Ok(())
}

async fn move_back<T: Record>(table: &Table, by: TimeDelta, times: fn(&mut T) -> Vec<&mut Time>) -> Result<()> {
    for mut stored in table.list::<T>("").await? {
        times(&mut stored.value).into_iter().for_each(|time| *time -= by);
        table.put(&stored.key, &stored.value, Some(&stored.revision)).await?;
    }
    Ok(())
}

fn of_entry(entry: &mut Entry) -> Vec<&mut Time> {
    let holds =
        entry.holds.iter_mut().flat_map(|hold| [Some(&mut hold.at), hold.until.as_mut(), hold.watch.raised.as_mut()]);
    holds.flatten().chain([&mut entry.since]).chain(&mut entry.released).collect()
}

fn of_lock(lock: &mut Lock) -> Vec<&mut Time> {
    let tenures = lock.latest.values_mut().flat_map(|it| [Some(&mut it.won), it.ended.as_mut(), it.triggered.as_mut()]);
    let moves = [&mut lock.any_failover, &mut lock.deactivations].into_iter().flat_map(of_moves);
    tenures.flatten().chain(moves).chain(&mut lock.moving_until).chain(&mut lock.given_up).collect()
}

fn of_peer(Peer { failovers, .. }: &mut Peer) -> Vec<&mut Time> {
    let moves = [&mut failovers.any, &mut failovers.deactivations].into_iter().flat_map(of_moves);
    moves
        .chain(&mut failovers.begun)
        .chain(&mut failovers.triggered)
        .chain(&mut failovers.moving_until)
        .chain(&mut failovers.given_up)
        .collect()
}

fn of_moves(moves: &mut Moves) -> impl Iterator<Item = &mut Time> {
    moves.acted.iter_mut().chain(&mut moves.completed)
}
