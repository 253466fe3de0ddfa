//! Closed sets of words, each declared once with its meaning. The TypeScript unions and the docs come from here.

/// A closed set of words.
pub trait Vocabulary {
    const NAME: &str;
    const ABOUT: &str;
    /// Each word with its meaning.
    const WORDS: &[(&str, &str)];
}

macro_rules! vocabulary {
    ($about:literal $name:ident { $($variant:ident $word:literal $meaning:literal,)* }) => {
        #[doc = $about]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        pub enum $name {
            $(#[doc = $meaning] #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }

        impl $crate::vocabulary::Vocabulary for $name {
            const NAME: &str = stringify!($name);
            const ABOUT: &str = $about;
            const WORDS: &[(&str, &str)] = &[$(($word, $meaning),)*];
        }
    };
}
pub(crate) use vocabulary;
