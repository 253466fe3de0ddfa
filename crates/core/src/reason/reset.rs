//! When a quota resets, from the CLI's words. A time without a zone gives nothing: the CLI's own is unknown.

use jiff::{
    Span, Timestamp, ToSpan,
    civil::{Date, Time},
    tz::TimeZone,
};

use super::text::Pattern;

/// A limit can outlast its reset, so a clock time this recently passed is today's and not tomorrow's.
const JUST_PASSED_MS: i64 = 30 * 60 * 1000;
/// Likewise, a date is next year's only if this year's is long gone.
const RECENT_DATE_MS: i64 = 180 * 24 * 60 * 60 * 1000;
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

static EPOCH: Pattern = Pattern::new(r"limit reached\|(\d{10,13})\b");
static ISO: Pattern =
    Pattern::new(r"(\d{4}-\d\d-\d\d)(?: at |[ T])(\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(?:UTC\b|Z\b|([+-]\d\d:\d\d))");
static RELATIVE: Pattern = Pattern::new(r"resets? in ((?:\d+ ?[dhms][a-z]*,? ?)+)");
static SPOKEN: Pattern = Pattern::new(
    r"resets? (?:at |on )?(?:([a-z]{3})[a-z]*(?: (\d{1,2}))?(?:, (\d{4}))?,? (?:at )?)?(\d{1,2})(?::(\d\d))?(?: |\xE2\x80\xAF)?([ap]m)? ?\(([\w/+-]+)\)",
);

/// Fields give seconds; some gateways give milliseconds.
pub fn of_epoch(value: f64) -> i64 {
    (if value < 1e11 { value * 1000.0 } else { value }) as i64
}

pub fn of_text(text: &str, now: f64) -> Option<i64> {
    if let Some([epoch]) = EPOCH.groups(text) {
        return epoch.parse().ok().map(of_epoch);
    }
    if let Some([date, time, offset]) = ISO.groups(text) {
        let offset = if offset.is_empty() { "Z" } else { offset };
        return format!("{date}T{time}{offset}").parse().ok().map(Timestamp::as_millisecond);
    }
    let now = Timestamp::from_millisecond(now as i64).ok()?;
    if let Some([span]) = RELATIVE.groups(text) {
        let span: Span = span.trim_end_matches([',', ' ']).parse().ok()?;
        let then = TimeZone::UTC.to_datetime(now).checked_add(span).ok()?;
        return TimeZone::UTC.to_timestamp(then).ok().map(Timestamp::as_millisecond);
    }
    spoken(SPOKEN.groups(text)?, now)
}

fn spoken([name, day, year, hour, minute, half, zone]: [&str; 7], now: Timestamp) -> Option<i64> {
    let zone = TimeZone::get(zone).ok()?;
    let today = zone.to_datetime(now).date();
    let hour: i8 = hour.parse().ok()?;
    let hour = if half.is_empty() { hour } else { hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 } };
    let time = Time::new(hour, minute.parse().unwrap_or(0), 0, 0).ok()?;
    let position = |names: &[&str]| names.iter().position(|known| known.eq_ignore_ascii_case(name)).map(|i| i as i8);

    let nearby_days = (-1..=7).filter_map(|days: i64| today.checked_add(days.days()).ok());
    let (dates, tolerance): (Vec<Date>, i64) = if let Some(month) = position(&MONTHS) {
        let years = year.parse().map_or(today.year() - 1..=today.year() + 1, |year| year..=year);
        let tolerance = if year.is_empty() { RECENT_DATE_MS } else { i64::MAX };
        (years.filter_map(|year| Date::new(year, month + 1, day.parse().ok()?).ok()).collect(), tolerance)
    } else if let Some(weekday) = position(&WEEKDAYS) {
        (nearby_days.filter(|date| date.weekday().to_monday_zero_offset() == weekday).collect(), JUST_PASSED_MS)
    } else if name.is_empty() {
        (nearby_days.collect(), JUST_PASSED_MS)
    } else {
        return None;
    };
    let moments = dates.into_iter().filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok());
    moments.map(Timestamp::as_millisecond).find(|moment| now.as_millisecond() - moment <= tolerance)
}
