"""The masking rules, one file for each place where secrets stand."""

from runtend.text.secrets.rules import addresses, formats, headers, named, programs, tokens

RULES = [*named.RULES, *tokens.RULES, *addresses.RULES, *headers.RULES, *programs.RULES, *formats.RULES]
