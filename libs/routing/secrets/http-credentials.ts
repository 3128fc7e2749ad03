import { isCredential } from './credential.ts';
import { type Detector, eachMatch } from './detector.ts';

const URL_PASSWORD = /:\/\/[^\s:/@"'`\\]{0,128}:([^\s/"'`\\]{1,256})@([\w.[-]{1,128})/g;
const RESERVED_HOST = /(?:^|\.)example(?:\.(?:com|org|net))?$/;
const WEAK_EXAMPLE = /^[A-Za-z]{1,8}$/;
const AUTHORIZATION = /(?:[Bb]earer|BEARER|(?<=ion[\\"':= ]{1,8})(?:Basic|[Tt]oken)) ([\w.~+/=-]{8,4096})/g;
const CURL_USER = /-(?<= -)(?:u|-user) [\\"']{0,2}[\w.@-]{1,64}:([^\s"'`\\]{6,256})/g;

/** Credentials as HTTP and database clients take them: in a URL, an Authorization header or curl's `-u`. */
export const findHttpCredentials: Detector = (text, report) => {
  eachMatch(URL_PASSWORD, text, ({ 1: password = '', 2: host = '' }) => {
    if (RESERVED_HOST.test(host) && WEAK_EXAMPLE.test(password)) return;
    if (isCredential('password', password, 'setting')) report('url-password', password);
  });
  eachMatch(AUTHORIZATION, text, ({ 0: header, 1: value = '' }) => {
    const token = value.replace(/\.$/, '');
    const encoded = header.startsWith('Basic') && /^[ -~]+:[ -~]+$/.test(Buffer.from(token, 'base64').toString());
    if (encoded || isCredential('token', token, 'inline')) report('authorization-header', token);
  });
  eachMatch(CURL_USER, text, ({ 1: password = '' }) => {
    if (!/^\d+$/.test(password) && isCredential('password', password, 'setting')) report('password', password);
  });
};
