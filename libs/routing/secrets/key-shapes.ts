import { type Detector, eachMatch } from './detector.ts';

/** A key starts with `prefix`, whose last character is where the search stops to look, and goes on with `rest`. */
const SHAPES: readonly [detector: string, prefix: RegExp, rest: RegExp][] = [
  ['anthropic-key', /sk-/, /ant-[\w-]{20,512}/],
  // Names in kebab case, such as the CSS class `sk-fading-circle`, have the prefix too.
  ['openai-key', /sk-/, /(?!(?:[a-z]{1,12}\d{0,3}-){3})[\w-]{32,512}/],
  ['aws-access-key', /AK/, /IA[A-Z0-9]{16}(?![A-Za-z0-9])/],
  ['aws-access-key', /AS/, /IA(?=[A-Z]{0,15}\d)[A-Z0-9]{16}(?![A-Za-z0-9])/],
  ['github-token', /gh[pousr]_/, /[A-Za-z0-9]{36,255}/],
  ['github-token', /github_/, /pat_\w{40,255}/],
  ['gitlab-token', /gl(?:pat|rt|dt|ptt)-/, /[\w-]{20,255}/],
  ['slack-token', /(?:xox[abeprs]|xapp)-/, /(?!your)[A-Za-z0-9-]{10,255}/],
  ['slack-webhook', /hooks\.slack\.com\/services\/T/, /[A-Z0-9]{6,16}\/B[A-Z0-9]{6,16}\/[A-Za-z0-9]{20,64}/],
  ['google-key', /AIz/, /a[\w-]{35,64}/],
  ['google-oauth-secret', /GOCSPX-/, /[\w-]{24,64}/],
  ['stripe-key', /[sr]k_/, /(?:live|test)_[A-Za-z0-9]{20,255}/],
  ['stripe-key', /whsec_/, /[A-Za-z0-9]{24,255}/],
  ['huggingface-token', /hf_/, /[A-Za-z0-9]{34,64}/],
  ['npm-token', /npm_/, /[A-Za-z0-9]{36,64}/],
  ['pypi-token', /pypi-/, /AgE[\w-]{50,1024}/],
  ['docker-token', /dckr_/, /pat_[\w-]{24,64}/],
  ['groq-key', /gsk_/, /[A-Za-z0-9]{48,64}/],
  ['xai-key', /xai-/, /[A-Za-z0-9]{64,128}/],
  ['digitalocean-token', /do[por]_/, /v1_[a-f0-9]{64}/],
  ['shopify-token', /shp(?:at|ca|pa|ss)_/, /[a-fA-F0-9]{32}/],
  ['sendgrid-key', /SG/, /\.[\w-]{22}\.[\w-]{43}/],
  ['age-key', /AGE-/, /SECRET-KEY-1[A-Z0-9]{58}/],
  ['jwt', /eyJ/, /[\w-]{8,4096}\.eyJ[\w-]{4,16384}(?:\.[\w-]{1,2048})?/],
  // A header that ends a string or goes on as a pattern belongs to a parser, unless a key follows in the next string.
  [
    'private-key',
    /BEGIN (?:[A-Z0-9]{2,10} ){0,2}PRIVATE K/,
    /EY(?: BLOCK)?-----(?:(?!(?:\\[rn]){0,2}["'`/([$*+.])|(?=[^-]{0,40}?[A-Za-z0-9+/]{32}))(?:(?!-----)[\s\S]){0,16384}/,
  ],
];

/** A key does not start inside a word or inside base64, but may follow an escape, a colour code or a PEM rule. */
const START = /(?:(?<!\w|[\w-]-)|(?<=\\[nrt]|%[0-9A-F]{2}|\[[\d;]{0,8}m|-----(?=B)))/.source;
const PREFIXES = [...new Set(SHAPES.map(([, prefix]) => prefix.source))].join('|');
const PREFIX = new RegExp(`[-_GJKSTz](?<=${START}(${PREFIXES}))`, 'g');

const RESTS = SHAPES.map(([detector, prefix, rest]) => ({
  detector,
  whole: new RegExp(prefix.source + rest.source, 'y'),
}));

/** Keys whose form gives them away, wherever they stand. */
export const findKeyShapes: Detector = (text, report) =>
  eachMatch(PREFIX, text, ({ 1: prefix = '', index }) => {
    for (const { detector, whole } of RESTS) {
      whole.lastIndex = index + 1 - prefix.length;
      const key = whole.exec(text)?.[0];
      if (key) return report(detector, key);
    }
  });
