import { isCredential, isTestFixture } from './credential-value.ts';
import { type Detector, eachMatch } from './detector.ts';

/** What follows a colon, or the `b` of `bearer`. One pass for all four costs less than half of four passes. */
const FORMS = [
  /(?<=b)earer (?<bearer>[\w.~+/=-]{8,4096})/,
  /(?<=:)\/\/[^\s:/@"'`\\]{0,128}:(?<inUrl>[^\s/"'`\\]{1,256})@(?<host>[\w.[-]{1,128})/,
  /(?<=authorization[\\"']{0,4}:)[\\"' ]{0,6}(?:basic (?<basic>[\w+/=]{8,4096})|(?:token|bot) (?<token>[\w.-]{8,4096}))/,
  /(?<=curl [\s\S]{0,256}?-(?:u|-user) [\\"']{0,4}[\w.@-]{1,64}:)(?<curl>[^\s"'`\\]{6,256})/,
];
const CREDENTIAL = new RegExp(`[:b](?:${FORMS.map((form) => form.source).join('|')})`, 'gi');
const EXAMPLE_HOST = /(?:^|\.)example\.(?:com|org|net)$/;

/** Credentials as HTTP and database clients take them: in a URL, an Authorization header or curl's `-u`. */
export const findHttpCredentials: Detector = (text, report) =>
  eachMatch(CREDENTIAL, text, ({ groups = {}, index }) => {
    const { bearer, token = bearer?.replace(/\.$/, ''), inUrl, host = '', basic, curl } = groups;
    if (token) {
      if (isCredential('token', token, 'inline') && !isTestFixture(token, text, index)) report('bearer-token', token);
      return;
    }
    const password = inUrl ?? curl ?? /:(.*)/.exec(Buffer.from(basic ?? '', 'base64').toString())?.[1] ?? '';
    const isExample =
      (EXAMPLE_HOST.test(host) && /^[a-z]{1,8}$/.test(password)) || isTestFixture(password, text, index);
    if (!isExample && isCredential('password', password, 'setting'))
      report(inUrl ? 'url-password' : 'password', password);
  });
