//! Accounts, Regions and zones.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

word!(AccountId);
word!(Region);
word!(
    /// `use1-az1`: the same place in every account.
    #[derive(Serialize, Deserialize)]
    ZoneId
);
word!(
    /// `us-east-1a`: a different place in different accounts.
    #[derive(Serialize, Deserialize)]
    ZoneName
);

super::as_text!(AccountId, "A 12-digit AWS account id");
super::as_text!(Region, "An AWS Region, such as us-west-2");

impl FromStr for AccountId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.len() == 12 && text.bytes().all(|b| b.is_ascii_digit()) {
            return Ok(Self(text.into()));
        }
        Err(format!("{text:?} is not an account id; write its 12 digits, like \"111122223333\""))
    }
}

impl FromStr for Region {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: usize = 32;
        let name = text.trim().to_lowercase();
        let made_of = |part: &str, class: fn(&u8) -> bool| !part.is_empty() && part.as_bytes().iter().all(class);
        match name.split('-').collect_vec().split_last() {
            Some((number, words @ [_, _, ..]))
                if name.len() <= LONGEST
                    && made_of(number, u8::is_ascii_digit)
                    && words.iter().all(|w| made_of(w, u8::is_ascii_lowercase)) =>
            {
                Ok(Self(name))
            }
            _ => Err(format!("{text:?} is not a Region; write one like us-west-2")),
        }
    }
}

impl Region {
    /// The Region that a zone's name (`us-east-1a`) or id (`use1-az1`) shows, if it follows AWS's pattern.
    pub fn of_zone(zone: &str) -> Option<Self> {
        let Some((code, _)) = zone.split_once("-az") else {
            return zone.strip_suffix(|c: char| c.is_ascii_lowercase())?.parse().ok();
        };
        let (area, rest) = code.split_at_checked(2)?;
        let (direction, number) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
        let word = |letter| match letter {
            'n' => Some("north"),
            's' => Some("south"),
            'e' => Some("east"),
            'w' => Some("west"),
            'c' => Some("central"),
            'g' => Some("gov-"),
            _ => None,
        };
        format!("{area}-{}-{number}", direction.chars().map(word).collect::<Option<String>>()?).parse().ok()
    }
}

impl From<&str> for ZoneId {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<&str> for ZoneName {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    pub name: ZoneName,
    pub id: ZoneId,
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.id)
    }
}

/// One account's zones in one Region.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Zones(pub Vec<Zone>);

impl Zones {
    /// The zone that an operator means by a name or an id.
    pub fn find(&self, typed: &str) -> Option<&Zone> {
        let typed = typed.trim().to_lowercase();
        self.0.iter().find(|zone| zone.name.0 == typed || zone.id.0 == typed)
    }

    pub fn name_of(&self, id: &ZoneId) -> Option<&ZoneName> {
        self.0.iter().find(|zone| zone.id == *id).map(|zone| &zone.name)
    }
}

impl fmt::Display for Zones {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format(", "))
    }
}
