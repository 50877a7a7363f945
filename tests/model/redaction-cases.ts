/** What is hidden, the secrets, a text, and what is left of it. The gateway and the runner must agree on each. */
export const REDACTIONS: [string, string[], string, string][] = [
  ["a secret wherever it is", ["hunter22"], "hunter22 and xhunter22x", "*** and x***x"],
  [
    "the whole of a secret that holds another",
    ["hunter22", "hunter22-longer"],
    "hunter22-longer, hunter22",
    "***, ***",
  ],
  ["a secret of six characters, and none shorter", ["sixsix", "five5", "1", ""], "sixsix five5 1", "*** five5 1"],
  ["a secret inside JSON", ['tok"en\n1'], String.raw`{"a": "tok\"en\n1"}`, '{"a": "***"}'],
  ["a secret on several lines", ["first\nsecond"], "<first\nsecond>", "<***>"],
  ["a secret with accents", ["żółć-🚀-pass"], "é żółć-🚀-pass é", "é *** é"],
  ["a secret that looks like a pattern, and only that", ["a.c$&(+"], "a.c$&(+ abc$&(", "*** abc$&("],
  ["the password of any URL", [], "https://me:x@index.test/six/", "https://***@index.test/six/"],
  ["a password with an @ or a quote in it", [], 'https://me:p@s"s@index.test', "https://***@index.test"],
  ["no @ that comes after a URL's host", [], "https://a.test/b@v1 s3://c me@d", "https://a.test/b@v1 s3://c me@d"],
];
