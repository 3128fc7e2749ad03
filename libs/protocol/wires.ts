import { ChatAnswerReader } from './chat/read-answer.ts';
import { readChatRequest } from './chat/read-request.ts';
import { repairChatRequest } from './chat/repair.ts';
import { chatWatcher } from './chat/watch.ts';
import { chatAnswerWriter } from './chat/write-answer.ts';
import type { Conversation } from './conversation.ts';
import type { JsonObject } from './json/values.ts';
import { messagesAnswerReader } from './messages/read-answer.ts';
import { readMessagesRequest } from './messages/read-request.ts';
import { repairMessagesRequest } from './messages/repair.ts';
import { messagesWatcher } from './messages/watch.ts';
import { messagesAnswerWriter } from './messages/write-answer.ts';
import { readCompletionsRequest, readEmbeddingsRequest, readOtherRequest } from './plain/read-request.ts';
import { plainWatcher } from './plain/watch.ts';
import type { Answer, AnswerReader, AnswerWriter } from './reply/answer.ts';
import type { Watcher } from './reply/tally.ts';
import { responsesAnswerReader } from './responses/read-answer.ts';
import { readResponsesRequest } from './responses/read-request.ts';
import { repairResponsesRequest } from './responses/repair.ts';
import { responsesWatcher } from './responses/watch.ts';
import { ResponsesAnswerWriter } from './responses/write-answer.ts';
import type { ClientRequest, Protocol, Target } from './types.ts';

/** One protocol's parts. */
interface Wire {
  name: string;
  /** Below the API root. Absent where the client's own path is used. */
  path?: string;
  readRequest(json: JsonObject, path: string): Conversation;
  watcher: Watcher;
  /** Present for the protocols that hold conversations, which can be translated into each other. */
  chat?: {
    /** Returns `json` itself, and each object in it, where there is nothing to mend. */
    repair(json: JsonObject, target: Target, dropped: Set<string>): JsonObject;
    answerReader(answer: Answer): AnswerReader;
    answerWriter(request: ClientRequest): AnswerWriter;
  };
}

export const WIRES: Readonly<Record<Protocol, Wire>> = {
  chat: {
    name: 'Chat Completions',
    path: '/chat/completions',
    readRequest: readChatRequest,
    watcher: chatWatcher,
    chat: {
      repair: repairChatRequest,
      answerReader: (answer) => new ChatAnswerReader(answer),
      answerWriter: chatAnswerWriter,
    },
  },
  messages: {
    name: 'Messages',
    path: '/messages',
    readRequest: readMessagesRequest,
    watcher: messagesWatcher,
    chat: {
      repair: repairMessagesRequest,
      answerReader: messagesAnswerReader,
      answerWriter: () => messagesAnswerWriter,
    },
  },
  responses: {
    name: 'Responses',
    path: '/responses',
    readRequest: readResponsesRequest,
    watcher: responsesWatcher,
    chat: {
      repair: repairResponsesRequest,
      answerReader: responsesAnswerReader,
      answerWriter: (request) => new ResponsesAnswerWriter(request),
    },
  },
  completions: {
    name: 'legacy Completions',
    path: '/completions',
    readRequest: readCompletionsRequest,
    watcher: chatWatcher,
  },
  embeddings: { name: 'Embeddings', path: '/embeddings', readRequest: readEmbeddingsRequest, watcher: plainWatcher },
  other: { name: 'this endpoint', readRequest: readOtherRequest, watcher: plainWatcher },
};
