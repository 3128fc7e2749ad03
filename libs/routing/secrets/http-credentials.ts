import { isCredential, isTestFixture } from './credential.ts';
import { type Detector, eachMatch } from './detector.ts';

const URL_PASSWORD = /:\/\/[^\s:/@"'`\\]{0,128}:([^\s/"'`\\]{1,256})@([\w.[-]{1,128})/g;
const EXAMPLE_HOST = /(?:^|\.)example\.(?:com|org|net)$/;
// With the rest in a lookahead, V8 skips through the text by the leading word alone, four times as fast.
const BEARER = /bearer(?= ([\w.~+/=-]{8,4096}))/gi;
const AUTHORIZATION = /authorization[\\"':=, ]{1,8}(basic|token|bot) ([\w.~+/=-]{8,4096})/gi;
const CURL_USER = /curl(?= (?:(?!curl )[\s\S]){0,256}?(?:-u|--user) [\\"']{0,2}[\w.@-]{1,64}:([^\s"'`\\]{6,256}))/g;

/** Credentials as HTTP and database clients take them: in a URL, an Authorization header or curl's `-u`. */
export const findHttpCredentials: Detector = (text, report) => {
  eachMatch(URL_PASSWORD, text, ({ 1: password = '', 2: host = '', index }) => {
    if ((EXAMPLE_HOST.test(host) && /^[a-z]{1,8}$/.test(password)) || isTestFixture(password, text, index)) return;
    if (isCredential('password', password, 'setting')) report('url-password', password);
  });
  eachMatch(BEARER, text, ({ 1: value = '', index }) => {
    const token = value.replace(/\.$/, '');
    if (isCredential('token', token, 'inline') && !isTestFixture(token, text, index)) report('bearer-token', token);
  });
  eachMatch(AUTHORIZATION, text, ({ 1: scheme = '', 2: token = '' }) => {
    const isSecret = /basic/i.test(scheme)
      ? isCredential('password', Buffer.from(token, 'base64').toString().split(':')[1] ?? '', 'setting')
      : isCredential('token', token, 'inline');
    if (isSecret) report('authorization-header', token);
  });
  eachMatch(CURL_USER, text, ({ 1: password = '' }) => {
    if (isCredential('password', password, 'setting')) report('password', password);
  });
};
