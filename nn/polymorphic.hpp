// An object of any class derived from Base, held as a value: a copy of it copies the object.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

namespace warpbook::nn {

template <class Base>
class Polymorphic {
 public:
  /// This is the last place that knows the object's class, so it notes how to copy one. A user's
  /// class then needs no clone().
  template <std::derived_from<Base> Derived>
  Polymorphic(Derived object)
      : object_(std::make_unique<Derived>(std::move(object))),
        copy_([](const Base& original) -> std::unique_ptr<Base> {
          return std::make_unique<Derived>(static_cast<const Derived&>(original));
        }) {}

  /// A loss is an operator too.
  template <std::derived_from<Base> Narrower>
  Polymorphic(const Polymorphic<Narrower>& other)
      : object_(other.copy_(*other)), copy_([copy = other.copy_](const Base& original) {
          return copy(static_cast<const Narrower&>(original));
        }) {}

  Polymorphic(const Polymorphic& other) : object_(other.copy_(*other)), copy_(other.copy_) {}
  Polymorphic& operator=(const Polymorphic& other) {
    if (this != &other) *this = Polymorphic(other);
    return *this;
  }
  Polymorphic(Polymorphic&&) noexcept = default;
  Polymorphic& operator=(Polymorphic&&) noexcept = default;
  ~Polymorphic() = default;

  const Base& operator*() const { return *object_; }
  const Base* operator->() const { return object_.get(); }
  Base* operator->() { return object_.get(); }

  /// Null if the object is of another class.
  template <class Derived>
  const Derived* as() const {
    return dynamic_cast<const Derived*>(object_.get());
  }
  template <class Derived>
  Derived* as() {
    return dynamic_cast<Derived*>(object_.get());
  }

 private:
  template <class>
  friend class Polymorphic;

  std::unique_ptr<Base> object_;
  std::function<std::unique_ptr<Base>(const Base&)> copy_;
};

}  // namespace warpbook::nn
