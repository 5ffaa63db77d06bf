// ends: yes
// Connects to Debuggee on a loopback port. Until standard input closes, it keeps stopping the loop at a breakpoint,
// reading its locals and stepping. Then it ends the loop by changing its limit.
import com.sun.jdi.Bootstrap;
import com.sun.jdi.IntegerValue;
import com.sun.jdi.Location;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.VMDeathEvent;
import com.sun.jdi.event.VMStartEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.StepRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

public class Debugger {
    static VirtualMachine attach(String port) throws Exception {
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(candidate -> candidate.transport().name().equals("dt_socket")).findFirst().orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(port);
        return connector.attach(arguments);
    }

    static <T extends Event> T await(VirtualMachine vm, Class<T> type) throws InterruptedException {
        while (true) {
            for (Event event : vm.eventQueue().remove()) {
                if (type.isInstance(event)) {
                    return type.cast(event);
                }
            }
        }
    }

    /** Resumes the JVM, which stops again for this request. */
    static ThreadReference runUntil(VirtualMachine vm, EventRequest request) throws InterruptedException {
        request.addCountFilter(1);
        request.enable();
        vm.resume();
        ThreadReference thread = await(vm, LocatableEvent.class).thread();
        vm.eventRequestManager().deleteEventRequest(request);
        return thread;
    }

    static void awaitEndOfInput() {
        try {
            System.in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        VirtualMachine vm = attach(args[0]);
        EventRequestManager requests = vm.eventRequestManager();
        await(vm, VMStartEvent.class);
        ClassPrepareRequest prepare = requests.createClassPrepareRequest();
        prepare.addClassFilter("Debuggee");
        prepare.enable();
        vm.resume();
        Location head = await(vm, ClassPrepareEvent.class).referenceType().methodsByName("spin").get(0)
                .allLineLocations().get(1);

        CompletableFuture<Void> isDone = CompletableFuture.runAsync(Debugger::awaitEndOfInput);
        while (true) {
            ThreadReference thread = runUntil(vm, requests.createBreakpointRequest(head));
            runUntil(vm, requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_OVER));
            StackFrame frame = thread.frame(0);
            int limit = ((IntegerValue) frame.getValue(frame.visibleVariableByName("limit"))).value();
            if (limit != 2 || frame.location().lineNumber() != head.lineNumber() + 1) {
                throw new AssertionError("limit " + limit + " at " + frame.location());
            }
            System.out.println("stepped");
            if (isDone.isDone()) {
                frame.setValue(frame.visibleVariableByName("limit"), vm.mirrorOf(0));
                break;
            }
            vm.resume();
            Thread.sleep(150);
            vm.suspend();
        }
        vm.resume();
        await(vm, VMDeathEvent.class);
    }
}
