package io.jccl.runtime.observe;

import io.jccl.Straggler;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/** A rank's verdict on its job, for JMX. It is dynamic, so that no interface has to be exported. */
final class RankBean implements DynamicMBean {
  private static final MBeanAttributeInfo[] ATTRIBUTES = {
    readOnly("Size", "int", "The number of ranks in the job"),
    readOnly("Straggler", "int", "The rank that has lately held the job up, or -1"),
    readOnly("LatenessMillis", "long", "How much later than others it has entered calls"),
    readOnly("PeriodMillis", "long", "The time in which those calls were made"),
  };

  private final int size;
  private final Supplier<Optional<Straggler>> straggler;

  private RankBean(int size, Supplier<Optional<Straggler>> straggler) {
    this.size = size;
    this.straggler = straggler;
  }

  static boolean hasServer() {
    return !MBeanServerFactory.findMBeanServer(null).isEmpty();
  }

  /** Registers a bean, and returns what removes it. */
  static Runnable register(int rank, int size, Supplier<Optional<Straggler>> straggler) {
    var bean = new RankBean(size, straggler);
    try {
      String id = Integer.toHexString(System.identityHashCode(bean));
      var name = new ObjectName("io.jccl:type=Rank,rank=" + rank + ",context=" + id);
      ManagementFactory.getPlatformMBeanServer().registerMBean(bean, name);
      return () -> unregister(name);
    } catch (JMException e) {
      System.getLogger("io.jccl").log(Level.WARNING, "JMX does not take this rank's bean: " + e);
      return () -> {};
    }
  }

  @Override
  public Object getAttribute(String name) throws AttributeNotFoundException {
    return getAttributes(new String[] {name}).asList().stream()
        .findAny()
        .orElseThrow(() -> new AttributeNotFoundException(name))
        .getValue();
  }

  @Override
  public AttributeList getAttributes(String[] names) {
    Optional<Straggler> found = straggler.get();
    List<Object> values =
        List.of(
            size,
            found.map(Straggler::rank).orElse(-1),
            found.map(each -> each.lateness().toMillis()).orElse(0L),
            found.map(each -> each.period().toMillis()).orElse(0L));
    var attributes = new AttributeList();
    for (String name : names) {
      for (int i = 0; i < ATTRIBUTES.length; i++) {
        if (ATTRIBUTES[i].getName().equals(name)) {
          attributes.add(new Attribute(name, values.get(i)));
        }
      }
    }
    return attributes;
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException(attribute.getName() + " cannot be set");
  }

  @Override
  public AttributeList setAttributes(AttributeList attributes) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String action, Object[] arguments, String[] signature)
      throws ReflectionException {
    throw new ReflectionException(new NoSuchMethodException(action));
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    return new MBeanInfo(getClass().getName(), "A JCCL rank", ATTRIBUTES, null, null, null);
  }

  private static void unregister(ObjectName name) {
    try {
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    } catch (JMException _) {
      // A client has removed it.
    }
  }

  private static MBeanAttributeInfo readOnly(String name, String type, String description) {
    return new MBeanAttributeInfo(name, type, description, true, false, false);
  }
}
