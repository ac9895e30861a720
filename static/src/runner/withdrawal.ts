// A confirmed withdrawal is kept in storage, like an answer, until the server has it.
import type { Ending, WithdrawRequest } from "../protocol";
import { _ } from "./language";
import { call, Refusal } from "./network";
import type { Wait } from "./notices";
import { Outbox } from "./outbox";
import { forget, keep, keysUnder, recall, storageWorks } from "./storage";

const SCOPE = "withdrawal:";

export function withdrawalNotice(): Wait {
  const onClosing = storageWorks()
    ? _("If you have to close this page, open the same link in this browser later.")
    : _("Please stay on this page until then.");
  return {
    title: _("Withdrawing you from the study"),
    whileOffline: [
      _(
        "Your withdrawal has not reached us yet. Please check your internet connection, and it will be sent by itself.",
      ),
      onClosing,
    ].join(" "),
  };
}

/** Those that any page of this browser has left unsent. */
export function unsentWithdrawals(): WithdrawRequest[] {
  return keysUnder(SCOPE).flatMap((key) => recall<WithdrawRequest>(key) ?? []);
}

export async function withdraw(request: WithdrawRequest, queue?: Outbox): Promise<Ending> {
  const key = SCOPE + request.token;
  keep(key, request);
  const outbox = queue ?? new Outbox({ token: request.token, tab: request.tab });
  // First, because what the person has earned follows from their answers.
  await outbox.drain();
  try {
    const { ending } = await call("withdraw", () => request);
    outbox.erase();
    forget(key);
    return ending;
  } catch (error) {
    // Unless it came from something between us and the server, it would come again.
    if (error instanceof Refusal && error.explained) forget(key);
    throw error;
  }
}
