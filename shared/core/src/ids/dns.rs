//! A hosted zone's id and a record's name, however they were copied.

use std::str::FromStr;

use crate::error::one_line;

word!(HostedZoneId);
word!(
    /// In lower case, without the final dot.
    RecordName
);

super::as_text!(HostedZoneId, "A Route 53 hosted zone's id, such as Z0123456789ABCDEFGHIJ");
super::as_text!(RecordName, "A DNS name, such as shop.example.com");

impl FromStr for HostedZoneId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Route 53's own replies, and a zone's ARN, put this in front.
        let id = text.trim().rsplit("hostedzone/").next().unwrap_or_default().to_uppercase();
        if (1..=32).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric()) {
            return Ok(Self(id));
        }
        Err(format!("{:?} is not a hosted zone's id; write one like Z0123456789ABCDEFGHIJ", one_line(text, 100)))
    }
}

impl FromStr for RecordName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = dns_text(text);
        let is_label = |label: &str| {
            (1..=63).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        if name.len() <= 253 && name.strip_prefix("*.").unwrap_or(&name).split('.').all(is_label) {
            return Ok(Self(name));
        }
        Err(format!(
            "{:?} is not a DNS name; write the whole name, like shop.example.com, with other alphabets in Punycode",
            one_line(text, 300)
        ))
    }
}

/// One spelling for a DNS name or an address, whether it comes from a plan, from Route 53 or from a name server.
pub fn dns_text(value: &str) -> String {
    let text = value.trim().trim_end_matches('.').to_lowercase().replace("\\052", "*");
    text.parse::<std::net::IpAddr>().map_or(text, |address| address.to_string())
}
