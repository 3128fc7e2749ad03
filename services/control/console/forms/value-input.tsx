import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Ids } from './labelled.tsx';
import type { Schema } from './schemas.ts';
import { fromText, toText } from './text.ts';

export interface ValueOptions {
  /** What an empty field means. */
  placeholder?: string;
  suggestions?: readonly string[];
  disabled?: boolean;
  /** A list's items may hold commas, so only spaces part them. */
  words?: boolean;
}

interface Props extends ValueOptions {
  ids: Ids;
  schema: Schema;
  value: unknown;
  required?: boolean;
  onChange(value: unknown): void;
}

export function ValueInput({ ids, schema, value, placeholder, suggestions, words, onChange, ...flags }: Props): VNode {
  // The browser keeps what is typed: "1." and "a, " have no value that would give them back.
  const [initial] = useState(() => toText(value, words));
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    onChange(fromText(currentTarget.value, schema, words));

  const options = schema.type === 'boolean' ? ['yes', 'no'] : schema.enum;
  if (options) {
    return (
      <select {...ids} {...flags} value={toText(value)} onChange={onInput}>
        {!flags.required && <option value="">{placeholder ?? 'default'}</option>}
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    );
  }
  const common = {
    ...ids,
    ...flags,
    defaultValue: initial,
    placeholder: placeholder ?? toText(schema.default),
    onInput,
  };
  if (schema.type === 'number' || schema.type === 'integer') {
    // With type="number", Chromium drops a comma as it is typed, and a budget of 1,50 becomes 150.
    return (
      <input {...common} pattern="[^,]*" title="Write it without a comma, such as 1500 or 1.50." autocomplete="off" />
    );
  }
  return (
    <>
      <input {...common} list={`${ids.id}-list`} autocomplete="off" autocapitalize="off" spellcheck={false} />
      <datalist id={`${ids.id}-list`}>
        {suggestions?.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </>
  );
}
